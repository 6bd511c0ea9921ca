/* Three phases of about equal length. With -DMEMORY they chase pointers through 64 MB, and else
 * they compute. FIRST and SECOND scale the first two, and RENAMED renames the first. */
#include <stdint.h>
#include <stdio.h>

#ifdef RENAMED
#define first first_under_a_new_name
#endif

#ifdef MEMORY
#define SLOTS (1u << 24)
#define STEPS 400000
static uint32_t next[SLOTS];
#define STEP(x, salt) next[((x) + (salt)) % SLOTS]
#else
#define STEPS 30000000
#define STEP(x, salt) (((x) ^ ((x) >> 15)) * 2654435761u + (salt))
#endif

#define PHASE(name, factor, salt)                       \
  __attribute__((noinline)) uint32_t name(uint32_t x) { \
    for (long i = 0; i < (long)(STEPS * (factor)); i++) \
      x = STEP(x, salt);                                \
    return x;                                           \
  }

PHASE(first, FIRST, 4)
PHASE(second, SECOND, 8)
PHASE(third, 1, 12)

int main(void) {
#ifdef MEMORY
  /* With any multiple of 4 as the salt, this is one cycle through all slots. */
  for (uint32_t slot = 0; slot < SLOTS; slot++)
    next[slot] = (slot * 1664525u + 1013904223u) % SLOTS;
#endif
  printf("%u\n", third(second(first(1))));
}
