// A Pentect plugin. Build it with:
//   clang --target=wasm32 -O2 -nostdlib -Wl,--no-entry -o badge.wasm badge.c

#define EXPORT(name) __attribute__((export_name(name)))

__attribute__((import_module("pentect"), import_name("report")))
void report(unsigned start, unsigned end, unsigned label);

// In the order of the manifest's labels.
enum { BADGE_CODE };

static const char shape[] = "BADGE-####-####";
enum { CODE_SIZE = sizeof shape - 1 };

static char line[64 * 1024];

// Returns the place for the next text, which never has more than 64 KiB.
EXPORT("buffer") char *buffer(unsigned size) { return line; }

static int is_code(const char *text) {
  int sum = 0;
  for (int i = 0; i < CODE_SIZE; i++) {
    if (shape[i] == '#' && text[i] >= '0' && text[i] <= '9') {
      sum += text[i] - '0';
    } else if (shape[i] == '#' || text[i] != shape[i]) {
      return 0;
    }
  }
  return sum % 10 == 0;
}

EXPORT("scan") void scan(const char *text, unsigned size) {
  for (unsigned at = 0; at + CODE_SIZE <= size; at++) {
    if (is_code(text + at)) {
      report(at, at + CODE_SIZE, BADGE_CODE);
    }
  }
}
