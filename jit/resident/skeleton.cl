// The control flow of a resident kernel. Its phases are grouped into stretches, each of which needs
// all earlier ones to be complete. A stretch is cut into units, which work-groups take in order by
// drawing tickets from a counter. So a group only ever waits for groups that have started.

// assemble.cpp defines these.
uint kweld_number(uint which);
uint kweld_units(uint index);
/// Those that run together in one of the kernel's own count as one.
uint kweld_groups(uint phase);
/// Runs the phase's own work-groups `first`, `first + step` and so on, below `end`.
void kweld_run(uint phase, uint first, uint end, uint step);
extern constant uint kweld_stretches[];

enum { STRETCHES, ORDERING, PATIENCE, RING, SLOPE, WAVE };
enum { ORDERED_ATOMICS, FENCES, OWN_BUILTINS };
/// A stretch's columns. The group that completes its last unit runs the phases from TAIL on alone.
enum { FIRST, TAIL, END, UNITS, COLUMNS };
/// The counters, each in a cache line of its own.
enum { DRAWN = 0, DONE = 64, LEFT = 128 };

__attribute__((overloadable)) uint __kweld_signal(global uint *counter);
__attribute__((overloadable)) void __kweld_release(global uint *counter);
__attribute__((overloadable)) uint __kweld_acquire(global uint *counter);

/// Counts up, publishing this group's stores and seeing those of all who counted before.
static uint signal(global uint *counter) {
  if (kweld_number(ORDERING) == OWN_BUILTINS)
    return __kweld_signal(counter);
  if (kweld_number(ORDERING) == ORDERED_ATOMICS)
    return atomic_fetch_add_explicit((global atomic_uint *)counter, 1, memory_order_acq_rel,
                                     memory_scope_device);
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  const uint before = atomic_inc(counter);
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  return before;
}

/// The same, without waiting to see anything.
static void release(global uint *counter) {
  if (kweld_number(ORDERING) == OWN_BUILTINS)
    __kweld_release(counter);
  else
    signal(counter);
}

static uint acquire(global uint *counter) {
  if (kweld_number(ORDERING) == OWN_BUILTINS)
    return __kweld_acquire(counter);
  if (kweld_number(ORDERING) == ORDERED_ATOMICS)
    return atomic_load_explicit((global atomic_uint *)counter, memory_order_acquire,
                                memory_scope_device);
  const uint seen = atomic_add(counter, 0);
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  return seen;
}

typedef struct {
  uint stretch;
  uint units;
  /// Its first ticket, and what DONE reaches when all before it is complete.
  uint first_ticket;
  uint goal;
  uint ticket;
  enum { NOTHING, UNIT, ITS_TAIL } running;
} Place;

static uint column(const Place *place, uint which) {
  constant uint *rows = kweld_stretches;
  return rows[place->stretch * COLUMNS + which];
}
static bool has_tail(const Place *place) { return column(place, TAIL) != column(place, END); }

static void start(Place *place) {
  place->stretch = place->first_ticket = place->goal = place->ticket = 0;
  place->running = NOTHING;
  place->units = kweld_units(column(place, UNITS));
}

/// Moves to the stretch of the ticket. False if that is past the last.
static bool advance(Place *place) {
  while (place->ticket - place->first_ticket >= place->units) {
    if (place->stretch + 1 == kweld_number(STRETCHES))
      return false;
    place->first_ticket += place->units;
    place->goal += place->units + has_tail(place);
    ++place->stretch;
    place->units = kweld_units(column(place, UNITS));
  }
  return true;
}

/// Reports what the group has run. True if the tail is now its to run.
static bool report(Place *place, global uint *counters) {
  const bool ran_unit = place->running == UNIT;
  const bool is_last =
      place->running != NOTHING && signal(counters + DONE) + 1 == place->goal + place->units;
  place->running = ran_unit && is_last && has_tail(place) ? ITS_TAIL : UNIT;
  return place->running == ITS_TAIL;
}

/// For a GPU, where each answer from memory takes long: draws, reports and looks at once, and then
/// waits for its turn. Nobody waits for the last stretch, and each group ends with one ticket past
/// it. So the last of those, or else the last tail, clears the counters for the next launch.
static bool take_eagerly(Place *place, global uint *counters) {
  const bool is_last = place->stretch + 1 == kweld_number(STRETCHES);
  if (place->running != ITS_TAIL)
    place->ticket = atomic_inc(counters + DRAWN);
  if (place->running == UNIT && has_tail(place)) {
    if (report(place, counters))
      return true;
  } else if (place->running != NOTHING && !is_last) {
    release(counters + DONE);
  } else if (place->running == ITS_TAIL) {
    atomic_xchg(counters + DONE, 0);
  }
  place->running = UNIT;
  uint done = acquire(counters + DONE);
  if (!advance(place)) {
    if (place->ticket + 1 == place->first_ticket + place->units + get_num_groups(0)) {
      atomic_xchg(counters + DRAWN, 0);
      if (!has_tail(place))
        atomic_xchg(counters + DONE, 0);
    }
    return false;
  }
  while (done < place->goal)
    done = acquire(counters + DONE);
  return true;
}

/// For a CPU, whose threads may lose their core: holds no ticket while it waits, and gives the core
/// up in the end. Whoever completes a stretch goes on, so the work is still done.
static bool take_lazily(Place *place, global uint *counters) {
  if (report(place, counters))
    return true;
  for (uint spins = 0; spins < kweld_number(PATIENCE);) {
    place->ticket = acquire(counters + DRAWN);
    if (!advance(place))
      return false;
    if (acquire(counters + DONE) < place->goal)
      ++spins;
    else if (atomic_cmpxchg(counters + DRAWN, place->ticket, place->ticket + 1) == place->ticket)
      return true;
  }
  return false;
}

/// The last group to leave clears the counters for the next launch.
static void leave(global uint *counters) {
  if (signal(counters + LEFT) + 1 != get_num_groups(0))
    return;
  atomic_xchg(counters + DRAWN, 0);
  atomic_xchg(counters + DONE, 0);
  atomic_xchg(counters + LEFT, 0);
}

typedef struct {
  uint first;
  uint end;
  uint unit;
  uint units;
} Job;

static Job job_at(const Place *place) {
  const bool is_tail = place->running == ITS_TAIL;
  const Job job = {column(place, is_tail ? TAIL : FIRST), column(place, is_tail ? END : TAIL),
                   is_tail ? 0 : place->ticket - place->first_ticket, is_tail ? 1 : place->units};
  return job;
}

/// Each phase's groups begin at the unit after the last one's, so small phases run side by side.
static void run_in_group(Job job) {
  for (uint phase = job.first; phase < job.end; ++phase) {
    if (phase != job.first)
      job.unit = (job.unit + job.units - kweld_groups(phase - 1) % job.units) % job.units;
    kweld_run(phase, job.unit, UINT_MAX, job.units);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  }
}

/// For a single stretch with no tail, where nothing waits.
void kweld_side_by_side(void) {
  Place place;
  start(&place);
  place.ticket = get_group_id(0);
  run_in_group(job_at(&place));
}

void kweld_in_groups(global uint *counters, local uint *shared) {
  const bool leads = get_local_id(0) == 0;
  Place place;
  start(&place);
  for (;;) {
    if (leads) {
      const bool has_job = take_eagerly(&place, counters);
      const Job job = job_at(&place);
      shared[0] = job.first;
      shared[1] = has_job ? job.end : 0;
      shared[2] = job.unit;
      shared[3] = job.units;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    const Job job = {shared[0], shared[1], shared[2], shared[3]};
    if (job.end == 0)
      return;
    run_in_group(job);
  }
}

static uint share(uint count, uint unit, uint units) { return (ulong)count * unit / units; }

void kweld_serially(global uint *counters) {
  Place place;
  for (start(&place); take_lazily(&place, counters);) {
    const Job job = job_at(&place);
    for (uint phase = job.first; phase < job.end; ++phase) {
      const uint groups = kweld_groups(phase);
      kweld_run(phase, share(groups, job.unit, job.units), share(groups, job.unit + 1, job.units), 1);
    }
  }
  leave(counters);
}

/// Here a phase's groups are slices on a ring, and each depends only on those within SLOPE of it
/// for each phase between them. Even stretches run bands that narrow from phase to phase, and odd
/// ones the seams that widen between those. Both go in skewed waves, which stay in the cache.
void kweld_in_bands(global uint *counters) {
  const int ring = kweld_number(RING), slope = kweld_number(SLOPE), wave = kweld_number(WAVE);
  Place place;
  for (start(&place); take_lazily(&place, counters);) {
    const Job job = job_at(&place);
    const bool is_seam = place.stretch % 2 != 0;
    const int high = share(ring, job.unit + 1, job.units);
    const int low = is_seam ? high : share(ring, job.unit, job.units);
    const int last = high + (is_seam ? 2 * slope * (int)(job.end - job.first) : 0);
    for (int front = low; front < last; front += wave)
      for (uint phase = job.first; phase < job.end; ++phase) {
        const int lag = slope * (int)(phase - job.first), inset = is_seam ? -lag : lag;
        const int end = min(front + wave - lag, high - inset);
        for (int slice = max(front - lag, low + inset); slice < end;) {
          const int turn = slice < ring ? 0 : ring, stop = min(end, turn + ring);
          kweld_run(phase, slice - turn, stop - turn, 1);
          slice = stop;
        }
      }
  }
  leave(counters);
}
