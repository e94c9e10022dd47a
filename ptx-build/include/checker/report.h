// The words of a finding.
#pragma once

#include "regions.h"

namespace ptx_cpu {

// An access in the module's code. The build writes these, in `instrument.rs`.
struct Site {
    const char* file;
    // The parameter or local variable that is its base, or else nothing.
    const char* base_name;
    // That of a local array, or 0.
    u32 local_length;
    u32 line;
    u32 alignment;
    Kind kind;
    // Whether it may read a struct's padding, or the neighbours of a bit-field.
    bool may_read_unset;
};

// How Clang describes a subscript that it checks.
struct Subscript {
    const char* file;
    u32 line;
    u32 column;
    const struct Type {
        u32 kind;
        char name[1];
    }* array;
};

}

extern "C" const ptx_cpu::Site __checker_sites[];
extern "C" const ptx_cpu::u32 __checker_site_count;

namespace ptx_cpu {

// Writes a finding about the running block, in place of any earlier one.
class Report {
  public:
    Report(CheckedLaunch& launch, const Block& block, const char* what)
        : text(launch.finding), block(block) {
        text[0] = 0;
        add("%s in `%s`, block (%u, %u, %u)", what, launch.kernel, block.index.x, block.index.y,
            block.index.z);
    }

    __attribute__((format(printf, 2, 3))) Report& add(const char* format, ...) {
        const size_t used = strlen(text);
        va_list values;
        va_start(values, format);
        vsnprintf(text + used, sizeof(CheckedLaunch::finding) - used, format, values);
        va_end(values);
        return *this;
    }

    Report& on(const Region* region, u64 address) {
        if (!region) return add(", at the address %#llx", address);
        add(", on `%s", region->name);
        i64 offset = address - region->start;
        for (const i64 stride : region->strides) {
            if (!stride) break;
            const i64 index = offset / stride - (offset % stride < 0);
            add("[%lld]", index);
            offset -= index * stride;
        }
        return add("`");
    }

    // Starts a line with the thread that made an access.
    Report& thread(const Record& access, bool is_other_block = false) {
        add("\n  thread ");
        if (block.size.y * block.size.z == 1) {
            add("%u", u32(access.thread));
        } else {
            coordinates(access.thread, block.size);
        }
        return is_other_block ? add(" of block ").coordinates(access.block, block.grid) : *this;
    }

    Report& at(const Record& access) {
        const Site& site = __checker_sites[access.site];
        return add(" at %s:%u", site.file, site.line);
    }

    Report& access(const Record& access, bool is_other_block = false) {
        const char* verb = access.is_atomic()  ? "updated it atomically"
                           : access.is_write() ? "wrote it"
                                               : "read it";
        return thread(access, is_other_block).add(" %s", verb).at(access);
    }

    void overrun(const Region* region, u64 address, u64 size, const Record& self) {
        // An access that starts inside is blamed for its first byte outside.
        on(region, region && holds(*region, address, 1) ? region->start + region->size : address)
            .access(self);
        if (!region) {
            add(", through a null pointer");
        } else if (const u64 stride = region->strides[0]) {
            add(", but `%s` has the length %llu", region->name, region->size / stride);
        } else {
            add(", with %llu bytes, but `%s` has %llu", size, region->name, region->size);
        }
    }

    void race(const Record& earlier, const Record& self) {
        const bool is_other_block = earlier.block != self.block;
        access(earlier, is_other_block).access(self);
        add(is_other_block ? ", and no fence and flag order the two blocks"
                           : ", with no barrier between them");
    }

  private:
    Report& coordinates(u32 linear, uint3 size) {
        return add("(%u, %u, %u)", linear % size.x, linear / size.x % size.y,
                   linear / size.x / size.y);
    }

    char* text;
    const Block& block;
};

}
