// Counts a web server's requests by the country that they came from.
#include <stdint.h>
#include <stdio.h>

enum { BLOCKS = 2048, COUNTRIES = 200, REQUESTS = 1000000 };

// Blocks of IP addresses, sorted by their first address. Their number is a power of two.
static uint32_t block_start[BLOCKS];
static uint8_t block_country[BLOCKS];

static char log_lines[REQUESTS][16];
static unsigned visits[COUNTRIES];

// The last block that starts at or before the address.
static int find_block(uint32_t address) {
    int block = BLOCKS - 1;
    while (block_start[block] > address) block--;
    return block;
}

static uint32_t parse_address(const char *text) {
    uint32_t address = 0, part = 0;
    for (; *text; text++) {
        if (*text == '.') {
            address = address << 8 | part;
            part = 0;
        } else {
            part = part * 10 + (*text - '0');
        }
    }
    return address << 8 | part;
}

static void count_visits(void) {
    for (int request = 0; request < REQUESTS; request++) {
        uint32_t address = parse_address(log_lines[request]);
        visits[block_country[find_block(address)]]++;
    }
}

static uint32_t next_random(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return state >> 32;
}

// Stands in for reading the blocks and the log from files.
static void make_input(void) {
    for (int block = 0; block < BLOCKS; block++) {
        block_start[block] = block * (UINT32_MAX / BLOCKS);
        block_country[block] = next_random() % COUNTRIES;
    }
    for (int request = 0; request < REQUESTS; request++) {
        char *out = log_lines[request];
        for (int field = 0; field < 4; field++) {
            unsigned part = next_random() % 256;
            if (field > 0) *out++ = '.';
            if (part >= 100) *out++ = '0' + part / 100;
            if (part >= 10) *out++ = '0' + part / 10 % 10;
            *out++ = '0' + part % 10;
        }
    }
}

int main(void) {
    make_input();
    count_visits();
    int busiest = 0;
    for (int country = 0; country < COUNTRIES; country++) {
        if (visits[country] > visits[busiest]) busiest = country;
    }
    printf("Country %d sent the most requests: %u\n", busiest, visits[busiest]);
}
