//! Fills the room of a single file with pages. Each part is rendered, measured, and added if it fits.
//!
//! First come excerpts of the pages that the first screen links to, and then all pages' listings in
//! the order of their ranks, up to the first that does not fit. The size of none of these depends on
//! the room, so more room never holds fewer pages. What is left then goes to readers without script.

use std::ops::Range;
use std::slice;

use rayon::prelude::*;

use super::document::{Data, Effort};
use super::room::{Room, anchor_size, plain_size};
use crate::render::context::Context;
use crate::render::pages::{self, Section};
use crate::report::{Form, Kept};

const PAGES_PER_PACK: usize = 32;
/// So many packs or plain pages are rendered at a time, on all cores.
const BATCH: usize = 4;
/// The leading pages are plain if there is room, and so are those that follow, up to this rank and
/// while all plain pages take fewer bytes than this.
const MORE_PLAIN: (usize, usize) = (32, 200_000);
/// A larger listing of a page that has an excerpt waits until the other pages have their room.
const HUGE_PACK: usize = 64_000;
/// Above 10 MB, a plain page can list a line or an instruction for every so many bytes of the limit.
const LIMIT_PER_ROW: usize = 800;
const AROUND_PACK: usize = "<span data-pack=\"\"></span>".len();

/// Compressed pages, each followed by a NUL, which none of them holds.
pub struct Pack<'a> {
    pub ids: Vec<&'a str>,
    pub data: Data,
}

/// One of the first pages, which may come to be plain.
#[derive(Default)]
pub struct Leading<'a> {
    pub plain: Option<Section<'a>>,
    is_excerpt: bool,
    /// The page alone, so that it can go once the plain page is complete.
    pub pack: Option<Pack<'a>>,
}

pub struct Filling<'a> {
    context: Context<'a>,
    pub room: Room,
    pub views: Vec<Section<'a>>,
    pub leading: Vec<Leading<'a>>,
    /// Of the pages after the leading ones.
    pub packs: Vec<Pack<'a>>,
    pub kept: Kept,
    /// The packs that wait for room, each with its page's rank.
    huge: Vec<(usize, Pack<'a>)>,
}

impl<'a> Filling<'a> {
    /// The `views` are excerpts that are paid for already. Compressed pages take the form `packed`.
    pub fn new(context: Context<'a>, views: Vec<Section<'a>>, room: Room, packed: Form) -> Self {
        let ((leading, packs, huge), kept) = (Default::default(), Kept::views(Form::Excerpt));
        let mut filling = Self { context, room, views, leading, packs, kept, huge };
        if filling.add_excerpts() {
            match context.report.settings.compresses_pages {
                true => _ = filling.add_single_packs(packed) && filling.add_packs(packed),
                false => filling.add_plain_pages(),
            }
        }
        filling
    }

    fn render(&self, form: Form, ranks: Range<usize>) -> Vec<Section<'a>> {
        pages::render_functions(self.context.in_form(form), ranks, form.page_rows())
    }

    /// Each of the `add_` methods tells whether all its pages fitted.
    fn add_excerpts(&mut self) -> bool {
        let excerpts = self.render(Form::Excerpt, 0..self.context.report.pages.linked);
        excerpts.into_iter().all(|excerpt| self.add_plain(excerpt, Form::Excerpt))
    }

    fn add_plain(&mut self, page: Section<'a>, form: Form) -> bool {
        let fits = self.room.take_sources(self.context, self.leading.len())
            && self.room.take_plain(slice::from_ref(&page), 0);
        if fits {
            let is_excerpt = form == Form::Excerpt;
            self.leading.push(Leading { plain: Some(page), is_excerpt, pack: None });
            self.kept.pages.push(form.page_rows());
        }
        fits
    }

    fn add_plain_pages(&mut self) {
        let count = self.context.report.pages.count();
        for first in (self.leading.len()..count).step_by(PAGES_PER_PACK) {
            let pages = self.render(Form::Whole, first..count.min(first + PAGES_PER_PACK));
            if !pages.into_iter().all(|page| self.add_plain(page, Form::Whole)) {
                return;
            }
        }
    }

    fn add_single_packs(&mut self, form: Form) -> bool {
        let order = &self.context.report.pages;
        let pages = self.render(form, 0..order.leading.max(MORE_PLAIN.0).min(order.count()));
        let packs: Vec<_> = pages.par_chunks(1).map(|page| self.pack(page)).collect();
        for (rank, pack) in packs.into_iter().enumerate() {
            if rank < order.linked && pack.size() > HUGE_PACK {
                self.huge.push((rank, pack));
            } else if !self.add_single_pack(rank, pack) {
                return false;
            }
        }
        true
    }

    fn add_single_pack(&mut self, rank: usize, pack: Pack<'a>) -> bool {
        let fits = self.room.take_sources(self.context, rank) && self.room.take(pack.size());
        if fits {
            if rank == self.leading.len() {
                self.leading.push(Leading::default());
                self.kept.pages.push(0);
            }
            self.leading[rank].pack = Some(pack);
            self.kept.pages[rank] = Form::Listing.page_rows();
        }
        fits
    }

    fn add_packs(&mut self, form: Form) -> bool {
        let count = self.context.report.pages.count();
        let starts = Vec::from_iter((self.leading.len()..count).step_by(PAGES_PER_PACK));
        starts.chunks(BATCH).all(|starts| {
            let batch = starts.par_iter().map(|&first| {
                let pages = self.render(form, first..count.min(first + PAGES_PER_PACK));
                (self.pack(&pages), pages)
            });
            let batch: Vec<_> = batch.collect();
            batch.into_iter().all(|(pack, pages)| {
                let fits = self.add_pack(pack);
                if !fits {
                    self.add_start_of_pack(&pages);
                }
                fits
            })
        })
    }

    fn add_pack(&mut self, pack: Pack<'a>) -> bool {
        let Some(room) = self.room_after(&pack) else { return false };
        self.room = room;
        self.kept.pages.extend(pack.ids.iter().map(|_| Form::Listing.page_rows()));
        self.packs.push(pack);
        true
    }

    /// Adds as many of the first pages as fit.
    fn add_start_of_pack(&mut self, pages: &[Section<'a>]) {
        let counts = Vec::from_iter(1..pages.len());
        let fitting =
            counts.partition_point(|&it| self.room_after(&self.pack(&pages[..it])).is_some());
        if fitting > 0 {
            self.add_pack(self.pack(&pages[..fitting]));
        }
    }

    /// What would be left after a pack of the next pages, if it fits.
    fn room_after(&self, pack: &Pack) -> Option<Room> {
        let (mut room, first) = (self.room.clone(), self.kept.pages.len());
        let mut ranks = first..first + pack.ids.len();
        (room.take(pack.size()) && ranks.all(|rank| room.take_sources(self.context, rank)))
            .then_some(room)
    }

    fn pack(&self, pages: &[Section<'a>]) -> Pack<'a> {
        let parts = pages.iter().flat_map(|page| [page.body.as_str().as_bytes(), b"\0"]);
        let data =
            Data::new(format!("pack-{}", pages[0].id), parts, Effort::of(self.context.report));
        Pack { ids: pages.iter().map(|page| page.id).collect(), data }
    }

    /// Spends what is left on the huge listings, then on larger views, and then on complete plain pages.
    pub fn complete(&mut self) {
        for (rank, pack) in std::mem::take(&mut self.huge) {
            self.add_single_pack(rank, pack);
        }
        let (context, order) = (self.context, &self.context.report.pages);
        let compresses = context.report.settings.compresses_pages;
        let form = if compresses { Form::Compact } else { Form::Whole };
        if !self.replace_views(form) && !compresses {
            self.replace_views(Form::Compact);
        }
        let (rows, mut plain) = (plain_rows(context), 0);
        let end =
            if compresses { self.leading.len() } else { self.leading.len().min(order.linked) };
        let mut first = 0;
        while first < end && (first < order.leading || plain < MORE_PLAIN.1) {
            let ranks = first..end.min(order.leading.max(first + 1));
            first = ranks.end;
            for (rank, page) in
                ranks.clone().zip(pages::render_functions(context.in_form(form), ranks, rows))
            {
                plain += page.body.size();
                let Leading { plain: excerpt, pack, .. } = &self.leading[rank];
                let freed = plain_size(excerpt.as_slice()) + pack.as_ref().map_or(0, Pack::size);
                if (rank < order.leading || plain <= MORE_PLAIN.1)
                    && self.room.take_plain(slice::from_ref(&page), freed)
                {
                    self.leading[rank] =
                        Leading { plain: Some(page), is_excerpt: false, pack: None };
                    self.kept.pages[rank] = rows;
                }
            }
        }
        self.kept.excerpts = self.leading.iter().filter(|it| it.is_excerpt).count();
        self.kept.compressed =
            self.kept.pages.len() - self.leading.iter().filter(|it| it.plain.is_some()).count();
    }

    fn replace_views(&mut self, form: Form) -> bool {
        let views = pages::render_views(self.context.in_form(form));
        let fits = self.room.take_plain(&views, plain_size(&self.views));
        if fits {
            (self.views, self.kept.views) = (views, form);
        }
        fits
    }
}

/// About how many lines and instructions a complete plain page lists at most.
pub fn plain_rows(context: Context) -> usize {
    let limit = context.report.settings.max_size.unwrap_or(usize::MAX);
    Form::Whole.page_rows().max(limit / LIMIT_PER_ROW)
}

impl Pack<'_> {
    /// With the stand-ins by which the script finds its pages.
    fn size(&self) -> usize {
        let stand_ins: usize = self.ids.iter().map(|id| anchor_size(id)).sum();
        self.data.size() + AROUND_PACK + self.ids[0].len() + stand_ins
    }
}
