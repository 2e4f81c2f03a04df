/* Digests a web server's access log: split, parse, decode URLs, and count per route and client. */
#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define N_LINES 600
#define MAX_LINE 128
#define MAX_PATH 48
#define N_ROUTES 64
#define N_CLIENTS 32
#define N_CLASSES 6
#define BURST_WINDOW 20 /* seconds */
#define BURST_LIMIT 3
#define CHUNK 256
#define TPB 128
#define GRID(n) (((n) + TPB - 1) / TPB)

#define TRY(expr) die_on_error((expr), __LINE__)

enum method { M_GET, M_POST, M_HEAD, M_OTHER };

struct request {
  uint32_t addr;
  uint32_t when;
  uint32_t method;
  uint32_t status;
  uint32_t bytes;
  uint32_t url_at;
  uint32_t url_len;
};

struct path {
  uint32_t len;
  unsigned char text[MAX_PATH];
};

struct totals {
  uint32_t by_class[N_CLASSES];
  uint32_t route_hits[N_ROUTES];
  uint32_t client_bytes[N_CLIENTS];
};

struct cursor {
  const char* log;
  uint32_t at;
  uint32_t end;
};

static void die_on_error(cudaError_t err, int line) {
  if (err == cudaSuccess) return;
  fprintf(stderr, "line %d: %s\n", line, cudaGetErrorString(err));
  exit(2);
}

template <typename T>
static T* dev_calloc(size_t n) {
  T* p;
  TRY(cudaMalloc(&p, n * sizeof(T)));
  TRY(cudaMemset(p, 0, n * sizeof(T)));
  return p;
}

template <typename T>
static void dev_take(T* dst, T* src, size_t n) {
  TRY(cudaMemcpy(dst, src, n * sizeof(T), cudaMemcpyDeviceToHost));
  TRY(cudaFree(src));
}

/* ---- splitting ---- */

__global__ void count_newlines(const char* log, uint32_t size, uint32_t* counts) {
  uint32_t chunk = blockIdx.x * blockDim.x + threadIdx.x;
  uint32_t n = 0;
  if (chunk * CHUNK >= size) return;
  for (uint32_t i = chunk * CHUNK; i < size && i < (chunk + 1) * CHUNK; i++) n += log[i] == '\n';
  counts[chunk] = n;
}

__global__ void mark_lines(const char* log, uint32_t size, const uint32_t* counts,
                           uint32_t* starts) {
  uint32_t chunk = blockIdx.x * blockDim.x + threadIdx.x;
  uint32_t line = 0;
  if (chunk * CHUNK >= size) return;
  for (uint32_t c = 0; c < chunk; c++) line += counts[c];
  for (uint32_t i = chunk * CHUNK; i < size && i < (chunk + 1) * CHUNK; i++)
    if (log[i] == '\n' && line < N_LINES) starts[++line] = i + 1;
}

/* ---- parsing ---- */

/* Reads a decimal number and the separator after it. */
static __device__ uint32_t take_number(struct cursor* c) {
  uint32_t v = 0;
  while (c->at < c->end) {
    uint32_t digit = (uint32_t)(c->log[c->at++] - '0');
    if (digit > 9) break;
    v = v * 10 + digit;
  }
  return v;
}

static __device__ uint32_t take_word(struct cursor* c) {
  uint32_t len = 0;
  while (c->at < c->end && c->log[c->at++] != ' ') len++;
  return len;
}

static __device__ uint32_t method_of(const char* word, uint32_t len) {
  if (len == 3 && word[0] == 'G') return M_GET;
  if (len == 4 && word[0] == 'P') return M_POST;
  if (len == 4 && word[0] == 'H') return M_HEAD;
  return M_OTHER;
}

__global__ void parse_lines(const char* log, const uint32_t* starts, struct request* reqs) {
  int line = blockIdx.x * blockDim.x + threadIdx.x;
  if (line >= N_LINES) return;
  struct cursor c = {log, starts[line], starts[line + 1]};
  struct request r;
  r.addr = 0;
  for (int octet = 0; octet < 4; octet++) r.addr = r.addr << 8 | take_number(&c);
  r.when = take_number(&c);
  const char* word = log + c.at;
  r.method = method_of(word, take_word(&c));
  r.url_at = c.at;
  r.url_len = take_word(&c);
  r.status = take_number(&c);
  r.bytes = take_number(&c);
  reqs[line] = r;
}

static __device__ int hex_value(char ch) {
  if (ch >= '0' && ch <= '9') return ch - '0';
  switch (ch | 0x20) {
#ifdef STRICT_ISO
    case 'a':
    case 'b':
    case 'c':
    case 'd':
    case 'e':
    case 'f':
#else
    case 'a' ... 'f':
#endif
      return (ch | 0x20) - 'a' + 10;
    default:
      return -1;
  }
}

/* Drops the query, undoes escapes, folds case and merges repeated slashes. */
__global__ void normalise_urls(const char* log, const struct request* reqs, struct path* paths) {
  int line = blockIdx.x * blockDim.x + threadIdx.x;
  if (line >= N_LINES) return;
  const char* url = log + reqs[line].url_at;
  uint32_t len = reqs[line].url_len, n = 0;
  int prev = 0;
  for (uint32_t i = 0; i < len && n < MAX_PATH && url[i] != '?'; i++) {
    int ch = (unsigned char)url[i];
    if (ch == '%' && i + 2 < len) {
      int hi = hex_value(url[i + 1]), lo = hex_value(url[i + 2]);
      if (hi >= 0 && lo >= 0) {
        ch = hi * 16 + lo;
        i += 2;
      }
    }
    if (ch >= 'A' && ch <= 'Z') ch += 'a' - 'A';
    if (ch != '/' || prev != '/') paths[line].text[n++] = (unsigned char)ch;
    prev = ch;
  }
  paths[line].len = n;
}

/* ---- counting ---- */

static __host__ __device__ uint32_t route_of(const struct path* p) {
  uint32_t h = 2166136261u;
  for (uint32_t i = 0; i < p->len; i++) h = (h ^ p->text[i]) * 16777619u;
  return (h ^ h >> 16) % N_ROUTES;
}

__global__ void add_up(const struct request* reqs, const struct path* paths, struct totals* t) {
  __shared__ uint32_t classes[N_CLASSES];
  int line = blockIdx.x * blockDim.x + threadIdx.x;
  if (threadIdx.x < N_CLASSES) classes[threadIdx.x] = 0;
  __syncthreads();
  if (line < N_LINES) {
    struct request r = reqs[line];
    atomicAdd(&classes[r.status / 100 % N_CLASSES], 1u);
    if (r.status < 400) atomicAdd(&t->route_hits[route_of(&paths[line])], 1u);
    if (r.method != M_HEAD) atomicAdd(&t->client_bytes[r.addr % N_CLIENTS], r.bytes);
  }
  __syncthreads();
  if (threadIdx.x < N_CLASSES) atomicAdd(&t->by_class[threadIdx.x], classes[threadIdx.x]);
}

/* The log is in time order, so a client's recent requests are just above this one. */
__global__ void flag_bursts(const struct request* reqs, uint32_t* throttled) {
  int line = blockIdx.x * blockDim.x + threadIdx.x;
  int recent = 0;
  if (line >= N_LINES) return;
  for (int i = line; i >= 0 && reqs[line].when - reqs[i].when < BURST_WINDOW; i--)
    recent += reqs[i].addr == reqs[line].addr;
  throttled[line] = recent > BURST_LIMIT;
}

/* ---- the sample log, and what it should give ---- */

static char log_text[N_LINES * MAX_LINE];
static struct request want_reqs[N_LINES], got_reqs[N_LINES];
static struct path want_paths[N_LINES], got_paths[N_LINES];
static uint32_t want_throttled[N_LINES], got_throttled[N_LINES];
static struct totals want_totals, got_totals;

static uint32_t pick(uint32_t n) {
  static uint32_t seed = 8080;
  seed = seed * 1664525u + 1013904223u;
  return (seed >> 10) % n;
}

static uint32_t write_log(void) {
  static const char* const methods[] = {"GET", "POST", "HEAD", "DELETE"};
  static const char* const dirs[] = {"/", "/shop/", "/Shop//sale/", "/api/v2/", "/%7Eanna/"};
  static const char* const files[] = {"index.html", "cart?item=12", "Annual%20Report.pdf",
                                      "caf%c3%a9",  "50%off",       "logo.PNG"};
  static const uint32_t statuses[] = {200, 200, 200, 206, 301, 304, 404, 503};
  uint32_t size = 0, now = 36000;
  for (int i = 0; i < N_LINES; i++) {
    struct request* r = &want_reqs[i];
    uint32_t host = 1 + pick(24);
    const char* dir = dirs[pick(5)];
    const char* file = files[pick(6)];
    now += pick(2);
    r->addr = 10u << 24 | 4u << 8 | host;
    r->when = now;
    r->method = pick(3) ? (uint32_t)M_GET : pick(4);
    r->status = statuses[pick(8)];
    r->bytes = pick(90000);
    size += snprintf(log_text + size, 40, "10.0.4.%u %u %s ", host, now, methods[r->method]);
    r->url_at = size;
    r->url_len = (uint32_t)(strlen(dir) + strlen(file));
    size += snprintf(log_text + size, 80, "%s%s %u %u\n", dir, file, r->status, r->bytes);
  }
  return size;
}

static void normalise_on_cpu(const struct request* r, struct path* out) {
  char url[MAX_LINE] = {0};
  memcpy(url, log_text + r->url_at, r->url_len);
  url[strcspn(url, "?")] = '\0';
  for (const char* s = url; *s && out->len < MAX_PATH; s++) {
    int ch = *s;
    if (ch == '%' && isxdigit(s[1]) && isxdigit(s[2])) {
      char digits[3] = {s[1], s[2], '\0'};
      ch = (int)strtol(digits, NULL, 16);
      s += 2;
    }
    if (ch == '/' && out->len > 0 && out->text[out->len - 1] == '/') continue;
    out->text[out->len++] = (unsigned char)tolower(ch);
  }
}

static void digest_on_cpu(void) {
  for (int i = 0; i < N_LINES; i++) {
    const struct request* r = &want_reqs[i];
    int recent = 0;
    normalise_on_cpu(r, &want_paths[i]);
    want_totals.by_class[r->status / 100]++;
    if (r->status < 400) want_totals.route_hits[route_of(&want_paths[i])]++;
    if (r->method != M_HEAD) want_totals.client_bytes[r->addr % N_CLIENTS] += r->bytes;
    for (int j = 0; j <= i; j++)
      if (want_reqs[j].addr == r->addr && want_reqs[j].when + BURST_WINDOW > r->when) recent++;
    want_throttled[i] = recent > BURST_LIMIT;
  }
}

static void digest_on_gpu(uint32_t size) {
  uint32_t chunks = (size + CHUNK - 1) / CHUNK;
  char* log = dev_calloc<char>(size);
  uint32_t* counts = dev_calloc<uint32_t>(chunks);
  uint32_t* starts = dev_calloc<uint32_t>(N_LINES + 1);
  uint32_t* throttled = dev_calloc<uint32_t>(N_LINES);
  struct request* reqs = dev_calloc<struct request>(N_LINES);
  struct path* paths = dev_calloc<struct path>(N_LINES);
  struct totals* sums = dev_calloc<struct totals>(1);

  TRY(cudaMemcpy(log, log_text, size, cudaMemcpyHostToDevice));
  count_newlines<<<GRID(chunks), TPB>>>(log, size, counts);
  mark_lines<<<GRID(chunks), TPB>>>(log, size, counts, starts);
  parse_lines<<<GRID(N_LINES), TPB>>>(log, starts, reqs);
  normalise_urls<<<GRID(N_LINES), TPB>>>(log, reqs, paths);
  add_up<<<GRID(N_LINES), TPB>>>(reqs, paths, sums);
  flag_bursts<<<GRID(N_LINES), TPB>>>(reqs, throttled);
  TRY(cudaGetLastError());

  dev_take(got_reqs, reqs, N_LINES);
  dev_take(got_paths, paths, N_LINES);
  dev_take(got_throttled, throttled, N_LINES);
  dev_take(&got_totals, sums, 1);
  TRY(cudaFree(starts));
  TRY(cudaFree(counts));
  TRY(cudaFree(log));
}

template <typename T>
static int differs(const char* what, const T* got, const T* want, int n) {
  int bad = 0, first = 0;
  for (int i = 0; i < n; i++)
    if (memcmp(&got[i], &want[i], sizeof(T)) != 0 && bad++ == 0) first = i;
  if (bad) printf("%s: %d of %d differ, the first at %d\n", what, bad, n, first);
  return bad != 0;
}

int main(void) {
  uint32_t size = write_log();
  int failed = 0;

  digest_on_cpu();
  digest_on_gpu(size);
  failed |= differs("requests", got_reqs, want_reqs, N_LINES);
  failed |= differs("paths", got_paths, want_paths, N_LINES);
  failed |= differs("status classes", got_totals.by_class, want_totals.by_class, N_CLASSES);
  failed |= differs("route hits", got_totals.route_hits, want_totals.route_hits, N_ROUTES);
  failed |= differs("client bytes", got_totals.client_bytes, want_totals.client_bytes, N_CLIENTS);
  failed |= differs("throttling", got_throttled, want_throttled, N_LINES);
  if (!failed) printf("%d requests in %u bytes: ok\n", N_LINES, size);
  return failed;
}
