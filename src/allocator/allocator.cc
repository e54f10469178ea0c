// Replaces `new` and `delete`, so that a campaign does not go to malloc for each case. A case makes and drops a few
// hundred small vectors, of much the same sizes as the case before, and each thread keeps those blocks for the next.
//
// A sanitizer must see every block come and go, so its builds keep the standard operators.
#if !__has_feature(address_sanitizer) && !__has_feature(thread_sanitizer)

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <new>

namespace {

// Shelf N holds blocks of 16 N + 8 bytes, which are the sizes that glibc rounds to anyway.
constexpr std::size_t kShelves = 128;
constexpr std::size_t kBlocksPerShelf = 128;
constexpr std::size_t shelf_for(std::size_t bytes) { return (bytes + 7) / 16; }
constexpr std::size_t bytes_on(std::size_t shelf) { return 16 * shelf + 8; }
constexpr std::size_t kLargestKept = bytes_on(kShelves - 1);

struct Block {
  Block* next;
};

struct Shelf {
  Block* top = nullptr;
  std::size_t room = 0;  // None before its thread's first `new`, or once the thread is ending.
};

constinit thread_local std::array<Shelf, kShelves> shelves;

// Apart from `shelves`, since each use of a thread_local with a destructor costs a check.
struct Tenancy {
  Tenancy() {
    for (Shelf& shelf : shelves) shelf.room = kBlocksPerShelf;
  }
  ~Tenancy() {
    for (Shelf& shelf : shelves) {
      while (Block* block = shelf.top) {
        shelf.top = block->next;
        std::free(block);
      }
      shelf.room = 0;
    }
  }
};

// The arrays of a large graph are read at random, and in small pages most reads would first miss the TLB.
void prefer_huge_pages(char* block, std::size_t bytes) {
  constexpr std::size_t kLeastBytes = std::size_t{2} << 20;
  if (bytes < kLeastBytes) return;
  // The whole block, so that neighbours can share a huge page. Aligning it instead would fragment the heap.
  const std::size_t before = reinterpret_cast<std::uintptr_t>(block) % getpagesize();
  madvise(block - before, before + bytes, MADV_HUGEPAGE);
}

[[gnu::noinline]] void* fresh_block(std::size_t bytes) {
  thread_local const Tenancy tenancy;
  void* block = std::malloc(bytes <= kLargestKept ? bytes_on(shelf_for(bytes)) : bytes);
  if (block == nullptr) throw std::bad_alloc();
  prefer_huge_pages(static_cast<char*>(block), bytes);
  return block;
}

}  // namespace

void* operator new(std::size_t bytes) {
  if (bytes > kLargestKept) return fresh_block(bytes);
  Shelf& shelf = shelves[shelf_for(bytes)];
  Block* block = shelf.top;
  if (block == nullptr) return fresh_block(bytes);
  shelf.top = block->next;
  ++shelf.room;
  return block;
}

void operator delete(void* block) noexcept { std::free(block); }

void operator delete(void* block, std::size_t bytes) noexcept {
  if (block == nullptr || bytes > kLargestKept || shelves[shelf_for(bytes)].room == 0) return std::free(block);
  Shelf& shelf = shelves[shelf_for(bytes)];
  shelf.top = new (block) Block{shelf.top};
  --shelf.room;
}

#endif
