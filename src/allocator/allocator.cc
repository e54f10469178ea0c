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

// Size class N holds blocks of 16 N + 8 bytes, which are the sizes that glibc rounds to anyway.
constexpr std::size_t kSizeClasses = 128;
constexpr std::size_t kBlocksPerList = 128;
constexpr std::size_t size_class_of(std::size_t bytes) { return (bytes + 7) / 16; }
constexpr std::size_t bytes_of(std::size_t size_class) { return 16 * size_class + 8; }
constexpr std::size_t kLargestKept = bytes_of(kSizeClasses - 1);

struct Block {
  Block* next;
};

struct FreeList {
  Block* top = nullptr;
  std::size_t room = 0;  // None before its thread's first `new`, or once the thread is ending.
};

constinit thread_local std::array<FreeList, kSizeClasses> free_lists;

// Opens and empties a thread's lists. They have no destructor of their own, because that costs a check at each use.
struct ThreadScope {
  ThreadScope() {
    for (FreeList& list : free_lists) list.room = kBlocksPerList;
  }
  ~ThreadScope() {
    for (FreeList& list : free_lists) {
      while (Block* block = list.top) {
        list.top = block->next;
        std::free(block);
      }
      list.room = 0;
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
  thread_local const ThreadScope scope;
  void* block = std::malloc(bytes <= kLargestKept ? bytes_of(size_class_of(bytes)) : bytes);
  if (block == nullptr) throw std::bad_alloc();
  prefer_huge_pages(static_cast<char*>(block), bytes);
  return block;
}

}  // namespace

void* operator new(std::size_t bytes) {
  if (bytes > kLargestKept) return fresh_block(bytes);
  FreeList& list = free_lists[size_class_of(bytes)];
  Block* block = list.top;
  if (block == nullptr) return fresh_block(bytes);
  list.top = block->next;
  ++list.room;
  return block;
}

void operator delete(void* block) noexcept { std::free(block); }

void operator delete(void* block, std::size_t bytes) noexcept {
  if (block == nullptr || bytes > kLargestKept || free_lists[size_class_of(bytes)].room == 0) return std::free(block);
  FreeList& list = free_lists[size_class_of(bytes)];
  list.top = new (block) Block{list.top};
  --list.room;
}

#endif
