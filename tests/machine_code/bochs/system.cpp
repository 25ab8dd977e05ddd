// Just enough of Linux to run a dynamically linked program in Bochs, with no kernel to boot.
//
// Files come from the disk, which is a tar archive, and are found by base name. The file
// "arguments" holds the command line, each word ended by a zero byte, and the first word is the
// dynamic loader. Output goes to port 0xE9 and ends with the line "exit 0" or "exit 1".
#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstdint>
#include <span>

// Placed by rom.ld. Variables here start as zero: a ROM has no initialized data.
extern "C" uint64_t page_tables[];
extern "C" char archive[];

namespace {

constexpr int64_t kPage = 4096;
constexpr int64_t kFreeMemory = 64 << 20;
constexpr int64_t kMemoryEnd = 1 << 30;
constexpr int64_t kTarBlock = 512;
constexpr uint16_t kConsolePort = 0xe9;
constexpr uint16_t kShutdownPort = 0x8900;

// Addresses are never reused, so fresh pages are zero.
int64_t memory_used;

// The loader reads one file at a time.
int64_t read_position;

template <class T>
T* pointer(int64_t address) {
  return std::bit_cast<T*>(address);
}

int64_t whole(int64_t bytes, int64_t unit) { return (bytes + unit - 1) / unit * unit; }

int64_t length_of(const char* text) {
  int64_t length = 0;
  while (text[length] != '\0') ++length;
  return length;
}

void write_port(uint16_t port, uint8_t byte) {
  asm volatile("outb %0, %1" : : "a"(byte), "d"(port));
}

uint8_t read_port(uint16_t port) {
  uint8_t byte = 0;
  asm volatile("inb %1, %0" : "=a"(byte) : "d"(port));
  return byte;
}

int64_t send(uint16_t port, const char* text, int64_t bytes) {
  for (const char byte : std::span(text, bytes)) write_port(port, byte);
  return bytes;
}

// Copies one sector of the first ATA disk to its place in `archive`.
void load_sector(int64_t sector) {
  constexpr uint16_t kDataPort = 0x1f0;
  constexpr uint16_t kCommandPort = 0x1f7;
  write_port(0x1f6, 0xe0);  // the master, by logical block address
  write_port(0x1f2, 1);
  for (int byte = 0; byte < 3; ++byte) write_port(0x1f3 + byte, sector >> 8 * byte);
  write_port(kCommandPort, 0x20);                     // read
  while ((read_port(kCommandPort) & 0x88) != 0x08) {  // until it is not busy and has data
  }
  char* target = archive + sector * kTarBlock;
  int64_t words = kTarBlock / 2;
  asm volatile("rep insw" : "+D"(target), "+c"(words) : "d"(kDataPort) : "memory");
}

// A file's descriptor is the offset of its content in the archive, which follows its header.
int64_t file_size(int64_t file) {
  int64_t size = 0;
  for (const char digit : std::span(archive + file - kTarBlock + 124, 11))
    size = size * 8 + digit - '0';
  return size;
}

void load_archive() {
  int64_t next_header = 0;
  for (int64_t offset = 0;; offset += kTarBlock) {
    load_sector(offset / kTarBlock);
    if (offset < next_header) continue;
    if (archive[offset] == '\0') return;
    next_header += kTarBlock + whole(file_size(offset + kTarBlock), kTarBlock);
  }
}

int64_t open_file(const char* path) {
  const char* name = path;
  for (; *path != '\0'; ++path) {
    if (*path == '/') name = path + 1;
  }
  read_position = 0;
  for (int64_t file = kTarBlock; archive[file - kTarBlock] != '\0';
       file += kTarBlock + whole(file_size(file), kTarBlock)) {
    if (std::mismatch(name, path + 1, archive + file - kTarBlock).first > path) return file;
  }
  return -ENOENT;
}

int64_t read_file(int64_t file, int64_t target, int64_t bytes, int64_t offset) {
  const int64_t count = std::clamp<int64_t>(file_size(file) - offset, 0, bytes);
  __builtin_memcpy(pointer<char>(target), archive + file + offset, count);
  return count;
}

int64_t describe_file(int64_t file, struct stat& status) {
  if (file < kTarBlock) return -EBADF;
  status = {.st_ino = static_cast<ino_t>(file), .st_mode = S_IFREG, .st_size = file_size(file)};
  return 0;
}

int64_t protect(int64_t address, int64_t bytes, int64_t protection) {
  const int present = protection != PROT_NONE ? 1 : 0;
  const int writable = (protection & PROT_WRITE) != 0 ? 2 : 0;
  for (int64_t page = address; page < address + bytes; page += kPage) {
    page_tables[page / kPage] = page | present | writable;
    asm volatile("invlpg (%0)" : : "r"(page) : "memory");
  }
  return 0;
}

int64_t map(int64_t address, int64_t bytes, int64_t protection, int64_t flags, int64_t file,
            int64_t offset) {
  bytes = whole(bytes, kPage);
  const bool fixed = (flags & MAP_FIXED) != 0;
  if (!fixed) {
    address = kFreeMemory + memory_used;
    if (address + bytes > kMemoryEnd) return -ENOMEM;
    memory_used += bytes;
  }
  protect(address, bytes, PROT_WRITE);
  if (fixed) __builtin_memset(pointer<char>(address), 0, bytes);
  if ((flags & MAP_ANONYMOUS) == 0) read_file(file, address, bytes, offset);
  protect(address, bytes, protection);
  return address;
}

int64_t allocate(int64_t bytes) { return map(0, bytes, PROT_WRITE, MAP_ANONYMOUS, 0, 0); }

int64_t set_thread_pointer(int64_t request, uint64_t address) {
  constexpr int64_t kSetFs = 0x1002;
  if (request != kSetFs) return -EINVAL;
  asm volatile("wrmsr" : : "c"(0xc0000100), "a"(address), "d"(address >> 32));
  return 0;
}

// Returns the address of its ELF header.
int64_t load_program(int64_t file) {
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(archive + file);
  const int64_t base = allocate(file_size(file) + (1 << 20));
  for (const Elf64_Phdr& segment : std::span(
           reinterpret_cast<const Elf64_Phdr*>(archive + file + header.e_phoff), header.e_phnum)) {
    if (segment.p_type == PT_LOAD)
      read_file(file, base + segment.p_vaddr, segment.p_filesz, segment.p_offset);
  }
  return base;
}

}  // namespace

extern "C" int64_t system_call(int64_t number, const int64_t (&arguments)[6]) {
  const auto& [a, b, c, d, e, f] = arguments;
  switch (number) {
    case SYS_openat:
      return open_file(pointer<const char>(b));
    case SYS_close:
    case SYS_futex:  // the first exception wakes other threads, of which there are none
      return 0;
    case SYS_read: {
      const int64_t count = read_file(a, b, c, read_position);
      read_position += count;
      return count;
    }
    case SYS_pread64:
      return read_file(a, b, c, d);
    case SYS_fstat:
      return describe_file(a, *pointer<struct stat>(b));
    case SYS_newfstatat:
      return describe_file(static_cast<int>(a), *pointer<struct stat>(c));
    case SYS_write:
      return send(kConsolePort, pointer<const char>(b), c);
    case SYS_writev: {
      int64_t total = 0;
      for (const iovec& part : std::span(pointer<const iovec>(b), c)) {
        total += send(kConsolePort, static_cast<const char*>(part.iov_base), part.iov_len);
      }
      return total;
    }
    case SYS_brk:
      return 0;  // it never grows, so malloc uses mmap
    case SYS_mmap:
      return map(a, b, c, d, e, f);
    case SYS_mprotect:
      return protect(a, b, c);
    case SYS_munmap:
      return protect(a, b, PROT_NONE);
    case SYS_arch_prctl:
      return set_thread_pointer(a, b);
    case SYS_exit_group:
      send(kConsolePort, a == 0 ? "exit 0\n" : "exit 1\n", 7);
      return send(kShutdownPort, "Shutdown", 8);
    default:
      return -ENOSYS;
  }
}

// Lays out a stack as execve does, and jumps to the loader.
extern "C" void start_program() {
  load_archive();
  const int64_t command = open_file("arguments");
  const int64_t base = load_program(open_file(archive + command));
  const auto& header = *pointer<const Elf64_Ehdr>(base);
  const int64_t entry = base + header.e_entry;

  constexpr int64_t kStackBytes = 8 << 20;
  auto* const stack = pointer<int64_t>(allocate(kStackBytes) + kStackBytes - kPage);
  int64_t* next = stack + 1;
  for (const char* word = archive + command; *word != '\0'; word += length_of(word) + 1) {
    *next++ = std::bit_cast<int64_t>(word);
    ++*stack;
  }
  *next++ = 0;
  *next++ = 0;  // the environment is empty
  const int64_t auxiliary[][2] = {{AT_PHDR, base + static_cast<int64_t>(header.e_phoff)},
                                  {AT_PHNUM, header.e_phnum},
                                  {AT_ENTRY, entry},
                                  {AT_PAGESZ, kPage},
                                  {AT_RANDOM, entry},
                                  {AT_NULL, 0}};
  for (const auto& [key, value] : auxiliary) {
    *next++ = key;
    *next++ = value;
  }
  asm volatile("mov %0, %%rsp; jmp *%1" : : "r"(stack), "r"(entry) : "memory");
}
