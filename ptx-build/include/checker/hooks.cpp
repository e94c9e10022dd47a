// The checker, which a checked module calls before each access and whenever its threads meet.
//
// It is C++ so that it is optimised in a debug build too. The build compiles it once, and appends
// its assembly to each module's. A checked launch runs one thread at a time, so nothing is locked.

#include "report.h"

namespace ptx_cpu {

// What a site used last, which it will most likely use again.
struct SiteCache {
    const Region* region;
    Page* page;
};

// What one of the host's threads knows of the block that it runs.
struct Worker {
    BlockOrder order;
    const SharedVariable* const* newest_shared;
    Region dynamic_shared;
    SiteCache* sites;
    // For each warp, the lanes that wait at a warp operation whose meeting is not yet noted.
    u32 waiting_lanes[lanes];
    // For each thread that waits, the lanes that it has met, or for a barrier any bits. Else 0.
    u32* met;
    u32* shuffle_sites;
    // The atomic operation that is under way, unless its size is 0.
    struct {
        Record record;
        const Region* region;
        u64 address;
        u64 size;
    } atomic;
    bool next_atomic_is_for_block;
};

// One run of a launch.
struct Run {
    Arena arena;
    Regions regions;
    Order order;
    Shadow shadow;
    bool has_undefined_value;
    bool has_read_clock;
};

// What a shuffle gives from a lane that is not there, in the runs after the first. As integers and
// as floats, one is large and one is far below zero, and such a float can still be cast to `int`.
constexpr u64 stand_ins[] = {0x4e4e4e4e4e4e4e4e, 0xcececececececece};

// A launch that got such a value runs again with others. The value matters if the results differ.
struct Check {
    Run run;
    u32 repeats;
    u64 first_checksum;
    char undefined_value[sizeof(CheckedLaunch::finding)];
};

// Without a launch, as for those who link the object themselves, nothing is checked.
struct Running {
    CheckedLaunch* launch;
    Block* block;
    Check* check;
    Worker* worker;
};

static __thread Running running;

static Report report(const char* what) { return Report(*running.launch, *running.block, what); }

static bool has_finding() { return running.launch->finding[0]; }

[[noreturn]] __attribute__((noinline)) static void stop() {
    const Request request{0, Wait::Fail, 0, 0, u64(running.launch->finding)};
    running.block->wait(running.block, &request);
    __builtin_trap();
}

// Starts a finding that ends the launch, unless one is pending, of which this may be a result.
__attribute__((noinline)) static Report first_report(const char* what) {
    if (has_finding()) stop();
    return report(what);
}

static void exceed_limit() {
    first_report("too much to check")
        .add("\n  the checker has at most %llu GiB and 2^32 barriers for a launch, or the system has no more", Arena::limit_in_gib)
        .add("\n  test with a smaller launch, or set PTX_CPU_SANITIZE=0 to run without checks");
    stop();
}

static Record record_of(u32 site, Kind kind) {
    const BlockOrder& block = running.worker->order;
    return {running.check->run.order.now, block.running, site, block.index, kind};
}

// The region of an access that its site's cache does not have.
__attribute__((noinline)) static Place find_region(const Record& self, u64 address, u64 base, u64 size) {
    Run& run = running.check->run;
    const Site& site = __checker_sites[self.site];
    // Every `extern __shared__` array is the same memory, so the last one before the site names it.
    Region& dynamic = running.worker->dynamic_shared;
    return run.regions.find(address, size, base, site.base_name, [&](auto visit) {
        u32 least_distance = ~0u;
        for (const SharedVariable* it = *running.worker->newest_shared; it; it = it->earlier) {
            if (it->region.size) {
                visit(it->region);
            } else if (site.line - it->line <= least_distance) {
                least_distance = site.line - it->line;
                dynamic = it->region;
                dynamic.size = running.launch->dynamic_shared_bytes;
            }
        }
        if (dynamic.name) visit(dynamic);
    });
}

// Checks where an access lies, and tells whether its history matters.
static bool locate(const Record& self, u64 address, u64 base, u64 size, const Region*& region) {
    SiteCache& cache = running.worker->sites[self.site];
    region = cache.region;
    const bool is_cached = region && holds(*region, address, size) && holds(*region, base, 1);
    if (!is_cached) {
        const u64 frame = u64(__builtin_frame_address(0));
        if (size == 0 || address - frame < u64(running.block->stack_top) - frame) return false;
        const Place place = find_region(self, address, base, size);
        const bool has_base = place.region && holds(*place.region, base, 0);
        if (!has_base && is_thread_local(base, &running)) return false;
        if (place.is_outside) {
            first_report("access out of bounds").overrun(place.region, address, size, self);
            stop();
        }
        region = cache.region = place.region;
        if (!region) return true;
    }

    // A GPU's buffer starts at a multiple of 256 bytes, wherever its twin on the host does.
    const u32 alignment = __checker_sites[self.site].alignment;
    if (address & (alignment - 1) && (address - region->start) & (alignment - 1)) {
        first_report("misaligned access").on(region, address).access(self)
            .add(", as a type that must lie at a multiple of %u bytes", alignment);
        stop();
    }
    if (region->space == Space::Freed) {
        first_report("use of freed memory").on(region, address).access(self);
        stop();
    }
    if (region->space == Space::ReadOnly && self.is_write()) {
        first_report("write to read-only memory").on(region, address).access(self)
            .add(", but `%s` is a `&[T]` or a constant", region->name);
        stop();
    }
    if (size >= sizeof(u64) && !self.is_write() && region->space != Space::Shared) {
        running.check->run.regions.look_for_pointers(address, size);
    }
    return region->space != Space::ReadOnly;
}

// Calls `visit` with each cell of an access, its offset and its size. That gives a rival, or null.
template <class Visit>
static void for_each_cell(const Record& self, const Region* region, u64 address, u64 size, Visit visit) {
    Run& run = running.check->run;
    const bool is_shared = region && region->space == Space::Shared;
    Page*& page = running.worker->sites[self.site].page;
    for (u64 offset = 0; offset < size; offset += 1 << page->cell_shift) {
        const u64 at = address + offset;
        if (!page || at - page->start >= page_bytes || page->is_shared != is_shared) {
            page = run.shadow.page_at(at, is_shared, run.arena);
        }
        if (is_shared && page->block != self.block) {
            page->clear();
            page->block = self.block;
        }
        while ((address | size) & ((1 << page->cell_shift) - 1)) page->halve_cells(run.arena);
        Cell& cell = page->cells[(at - page->start) >> page->cell_shift];
        if (const Record* rival = visit(cell, offset, 1u << page->cell_shift)) {
            report("data race").on(region, at).race(*rival, self);
            stop();
        }
    }
}

// The thread goes on until the next barrier, since a write before that one makes it a race.
static void note_unset(const Record& self, const Region* region, u64 address) {
    if (!region || region->space != Space::Shared || has_finding()) return;
    report("read of unset shared memory").on(region, address).access(self)
        .add(", but no thread of the block has written it");
}

static void read(Record self, const Region* region, u64 address, u64 size) {
    Run& run = running.check->run;
    if (self.kind == Kind::Poll) self.time = run.order.tick();
    if (self.kind >= Kind::VolatileRead) run.order.hear(running.worker->order, address, run.arena);
    Access access{self, run.order, running.worker->order, run.arena};
    bool is_set = __checker_sites[self.site].may_read_unset;
    for_each_cell(self, region, address, size, [&](Cell& cell, u64, u32) {
        is_set |= cell.is_written();
        return access.read(cell);
    });
    if (!is_set) note_unset(self, region, address);
}

// `old` has the bytes that are overwritten. `new_byte` gives each new one, or -1 if it is unknown.
template <class NewByte>
static void write(const Record& self, const Region* region, u64 address, u64 size, const u8* old, NewByte new_byte) {
    Run& run = running.check->run;
    Access access{self, run.order, running.worker->order, run.arena};
    for_each_cell(self, region, address, size, [&](Cell& cell, u64 offset, u32 cell_size) {
        const bool is_first = !cell.is_written();
        bool keeps_value = !is_first;
        for (u32 at = 0; at < cell_size && keeps_value; at++) keeps_value = old[offset + at] == new_byte(offset + at);
        for (u32 at = 0; at < cell_size && is_first; at++) cell.original[at] = old[offset + at];
        return access.write(cell, keeps_value);
    });
    if (self.kind != Kind::Write) run.order.publish(running.worker->order, address, run.arena);
}

template <class NewByte> static void store(u64 address, u64 base, u64 size, u32 site, NewByte new_byte) {
    if (!running.worker) return;
    const Record self = record_of(site, __checker_sites[site].kind);
    const Region* region;
    if (!locate(self, address, base, size, region)) return;
    write(self, region, address, size, reinterpret_cast<u8*>(address), new_byte);
}

static void finish_atomic(u64 old, bool writes, bool polls) {
    if (!running.worker || !running.worker->atomic.size) return;
    auto& atomic = running.worker->atomic;
    Run& run = running.check->run;
    if (writes) {
        write(atomic.record, atomic.region, atomic.address, atomic.size, reinterpret_cast<u8*>(&old), [](u64) { return -1; });
    } else {
        run.order.publish(running.worker->order, atomic.address, run.arena);
    }
    atomic.record.kind = Kind::Poll;
    if (polls) read(atomic.record, atomic.region, atomic.address, atomic.size);
}

// Notes a meeting. The first of its threads to go on does that for all.
static void meet(const Request& request) {
    Run& run = running.check->run;
    Worker& worker = *running.worker;
    if (request.kind == Wait::Barrier || request.kind == Wait::Tile) {
        if (has_finding()) stop();
        const u32 count = request.kind == Wait::Tile ? request.detail : worker.order.size;
        const u32 first = request.thread / count * count;
        run.order.meet_warps(worker.order, first, count, run.arena);
        memset(worker.met + first, ~0, smaller(count, worker.order.size - first) * sizeof(u32));
        return;
    }
    const u32 first = request.thread / lanes * lanes;
    u32& waiting = worker.waiting_lanes[first / lanes];
    const u32 group = request.mask & waiting;
    waiting &= ~group;
    // A lane that has returned counts as arrived.
    const u32 existing = ~0u >> (lanes - smaller(lanes, worker.order.size - first));
    const bool is_barrier = request.kind == Wait::Ballot && request.detail == orders_memory;
    run.order.meet_lanes(worker.order, request.mask & existing, is_barrier, run.arena);
    for (u32 rest = group; rest; rest &= rest - 1) worker.met[first + __builtin_ctz(rest)] = group;
}

static u64 undefined_value(const Request& request, u64 own) {
    Check& check = *running.check;
    if (!check.undefined_value[0] && !has_finding()) {
        const Record self = record_of(running.worker->shuffle_sites[request.thread], Kind::Read);
        report("undefined value").thread(self).add(" shuffled from lane %u", request.detail % lanes).at(self)
            .add(", but that lane has returned, does not exist or is not in the mask")
            .add("\n  the launch's results change with what such shuffles give");
        strcpy(check.undefined_value, running.launch->finding);
        running.launch->finding[0] = 0;
    }
    check.run.has_undefined_value = true;
    return check.repeats ? stand_ins[check.repeats - 1] : own;
}

static void attach(CheckedLaunch* launch) { running = {launch}; }

// Ends a run, and tells whether the launch is to run again.
static bool finish(CheckedLaunch* launch, bool may_repeat) {
    Check* check = static_cast<Check*>(launch->state);
    if (!check) return false;
    Run& run = check->run;
    may_repeat &= !launch->finding[0] && !run.has_read_clock && !run.regions.has_allocated();
    bool repeats = may_repeat && run.has_undefined_value && check->repeats < sizeof stand_ins / sizeof(u64);
    if (repeats || check->repeats) {
        const u64 checksum = run.shadow.sum_up_writes(repeats);
        if (!check->repeats) check->first_checksum = checksum;
        if (!may_repeat || checksum != check->first_checksum) {
            strcpy(launch->finding, check->undefined_value);
            repeats = false;
        }
    }
    run.regions.release();
    run.arena.release();
    run = {};
    check->repeats++;
    if (!repeats) free(check);
    return repeats;
}

}

using namespace ptx_cpu;

extern "C" const Checker __checker = {attach, finish};

extern "C" void __checker_start_block(Block* block, const SharedVariable* const* newest_shared) {
    CheckedLaunch* launch = running.launch;
    if (!launch) return;
    running.block = block;
    if (has_finding()) stop();
    if (!running.worker) {
        if (!launch->state) launch->state = calloc(1, sizeof(Check));
        running.check = static_cast<Check*>(launch->state);
        if (!running.check) exceed_limit();
        Run& run = running.check->run;
        if (run.order.now == 0) run.regions.add_arguments(*launch, block->arguments, run.arena);

        const u32 size = block->size.x * block->size.y * block->size.z;
        Worker& worker = *(running.worker = run.arena.make<Worker>());
        worker.order.size = size;
        worker.order.threads = run.arena.make<Thread>(size);
        worker.met = run.arena.make<u32>(size);
        worker.shuffle_sites = run.arena.make<u32>(size);
        worker.sites = run.arena.make<SiteCache>(__checker_site_count);
        worker.newest_shared = newest_shared;
    }
    running.check->run.order.tick();
    const u64 index = (u64(block->index.z) * block->grid.y + block->index.y) * block->grid.x + block->index.x;
    if (index >> 26) exceed_limit();
    running.worker->order.start(index);
}

extern "C" void __checker_start_thread(u32 thread) {
    if (running.worker) running.worker->order.running = thread;
}

// Suspends the thread in the place of the module's own code.
extern "C" u64 __checker_wait(Block* block, const Request* request) {
    Worker* worker = running.worker;
    if (!worker) return block->wait(block, request);
    const u32 thread = request->thread;
    const Wait kind = request->kind;
    worker->met[thread] = kind == Wait::Active || kind == Wait::Pause;
    if (kind == Wait::Shuffle || kind == Wait::Ballot || kind == Wait::Match) {
        worker->waiting_lanes[thread / lanes] |= 1u << thread % lanes;
    }
    const u64 result = block->wait(block, request);
    worker->order.running = thread;
    if (!worker->met[thread]) meet(*request);
    const bool is_undefined = kind == Wait::Shuffle && !(worker->met[thread] >> request->detail % lanes & 1);
    return is_undefined ? undefined_value(*request, result) : result;
}

extern "C" void __checker_fence(bool is_for_block) {
    if (running.worker) running.check->run.order.fence(running.worker->order, is_for_block);
}

// The build calls each of the following before an access. `base` is the pointer that the address
// was computed from.

extern "C" __attribute__((flatten)) void __checker_load(u64 address, u64 base, u64 size, u64, u32 site) {
    if (!running.worker) return;
    const Record self = record_of(site, __checker_sites[site].kind);
    const Region* region;
    if (locate(self, address, base, size, region)) read(self, region, address, size);
}

extern "C" void __checker_store(u64 address, u64 base, u64 size, u64 bits, u32 site) {
    store(address, base, size, site, [&](u64 at) { return u8(bits >> 8 * at); });
}

extern "C" void __checker_fill(u64 address, u64 base, u64 size, u64 byte, u32 site) {
    store(address, base, size, site, [&](u64) { return u8(byte); });
}

// Without a source, the new value is unknown.
extern "C" void __checker_copy(u64 address, u64 base, u64 size, const u8* source, u32 site) {
    store(address, base, size, site, [&](u64 at) { return source ? source[at] : -1; });
}

// An access to a local variable, which has `extent` bytes.
extern "C" void __checker_local(u64 address, u64 base, u64 size, u64 extent, u32 site) {
    Region variable{base, extent, __checker_sites[site].base_name};
    if (holds(variable, address, size) || size == 0 || !running.worker) return;
    if (const u32 length = __checker_sites[site].local_length) variable.strides[0] = extent / length;
    first_report("access out of bounds").overrun(&variable, address, size, record_of(site, __checker_sites[site].kind));
    stop();
}

extern "C" void __checker_shuffle(u64, u64, u64, u64, u32 site) {
    if (running.worker) running.worker->shuffle_sites[running.worker->order.running] = site;
}

extern "C" void __checker_next_atomic_is_for_block() {
    if (running.worker) running.worker->next_atomic_is_for_block = true;
}

extern "C" void __checker_atomic(u64 address, u64 base, u64 size, u64 operation, u32 site) {
    Worker* worker = running.worker;
    if (!worker) return;
    Record self = record_of(site, Atomic(operation) == Atomic::Counts ? Kind::Count : Kind::Swap);
    self.is_for_block = worker->next_atomic_is_for_block;
    worker->next_atomic_is_for_block = false;
    const Region* region;
    const bool has_history = locate(self, address, base, size, region);
    worker->atomic = {self, region, address, has_history ? size : 0};
    if (!has_history || Atomic(operation) == Atomic::Ignores) return;
    for_each_cell(self, region, address, size, [&](Cell& cell, u64, u32) -> const Record* {
        if (!cell.is_written()) note_unset(self, region, address);
        return nullptr;
    });
}

// One of these two follows the operation. A thread learns nothing from a result that it drops.
extern "C" u64 __checker_atomic_result(u64 old, bool has_changed) {
    finish_atomic(old, has_changed, true);
    return old;
}

extern "C" u64 __checker_atomic_dropped(u64 old, bool) {
    finish_atomic(old, true, false);
    return old;
}

// The build has the module call these in place of the C library's.

extern "C" void* __checker_malloc(size_t size) {
    if (!running.worker) return malloc(size);
    return running.check->run.regions.allocate(size, running.check->run.arena);
}

extern "C" void __checker_free(void* memory) {
    Region* region = running.worker ? running.check->run.regions.allocation_at(u64(memory)) : nullptr;
    if (!region) return free(memory);
    if (region->space == Space::Freed || region->start != u64(memory)) {
        first_report("bad `free`").on(region, u64(memory)).thread(record_of(0, Kind::Write))
            .add(" freed it, but it is freed already or starts no allocation");
        stop();
    }
    region->space = Space::Freed;
}

extern "C" clock_t __checker_clock() {
    if (running.worker) running.check->run.has_read_clock = true;
    return clock();
}

extern "C" int __checker_printf(const char* format, ...) {
    va_list values;
    va_start(values, format);
    const bool is_repeat = running.worker && running.check->repeats;
    const int length = is_repeat ? vsnprintf(nullptr, 0, format, values) : vprintf(format, values);
    va_end(values);
    return length;
}

// The compiler has each module call this at its start, for ThreadSanitizer's own runtime.
extern "C" void __tsan_init() {}
