// The sweeps of `anneal.rs` and `polish.rs`, which explain them, with the same random numbers. An
// item is one node of a turn.

const float HALF_TURN = 2147483648.0f;
const u64 GOLDEN_GAMMA = 0x9e3779b97f4a7c15ull;

__device__ inline u64 mix(u64 z) {
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9ull;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebull;
    return z ^ (z >> 31);
}

__device__ inline u64 stream_of(u64 random, u64 item) { return mix(random ^ mix(item + GOLDEN_GAMMA)); }
__device__ inline u64 bits(u64& random) { return mix(random += GOLDEN_GAMMA); }

__device__ inline float uniform(u32 draw, u32 lane) {
    u32 x = draw + lane * 0x9e3779b1u;
    x = (x ^ (x >> 16)) * 0x85ebca6bu;
    x = (x ^ (x >> 13)) * 0xc2b2ae35u;
    return ((x >> 9) + 0.5f) / (1 << 23);
}

__device__ inline float rough_log2(float x) { return __float_as_int(x) * (1.0f / (1 << 23)) - 127.0f; }
__device__ inline float offset(u32 from, u32 to) { return (int)(to - from); }

__device__ inline u32 shifted(u32 position, float step) {
    return position + (u32)(int)fminf(fmaxf(step, -HALF_TURN), HALF_TURN - 128.0f);
}

struct __align__(16) Link { u32 to; float count, affinity, tightness; };

const int CANDIDATES = 16;

KERNEL shake(u64 items, u32 first, u32 stride, const u64* offsets, const Link* __restrict__ links,
             const u32* sizes, const u32* __restrict__ positions, float spacing, float noise,
             u64 random, u32* moved) {
    ITEM(item);
    const u64 node = first + item * stride, degree = offsets[node + 1] - offsets[node];
    links += offsets[node];
    moved[item] = positions[node];
    if (degree == 0) return;
    random = stream_of(random, node);

    u32 candidates[CANDIDATES];
    float tightness[CANDIDATES], costs[CANDIDATES];
#pragma unroll
    for (int l = 0; l < CANDIDATES; l++) {
        candidates[l] = positions[node];
        tightness[l] = 1.0f / (spacing * sizes[node]);
        if (l < CANDIDATES / 2) continue;
        const u64 draw = bits(random);
        const Link a = links[(draw >> 32) * degree >> 32], b = links[(u32)draw * degree >> 32];
        const Link link = a.affinity > b.affinity ? a : b;
        candidates[l] = positions[link.to];
        tightness[l] = link.tightness;
        if (l < CANDIDATES * 3 / 4) tightness[l - CANDIDATES / 4] = link.tightness;
    }
    const u64 draw = bits(random);
#pragma unroll
    for (int l = 0; l < CANDIDATES; l++) {
        if (l > 0) candidates[l] = shifted(candidates[l], (2.0f * uniform(draw, l) - 1.0f) / tightness[l]);
        costs[l] = noise * rough_log2(-rough_log2(uniform(draw >> 32, l)));
    }
#pragma unroll 4
    for (u64 at = 0; at < degree; at++) {
        const Link link = links[at];
        const u32 other = positions[link.to];
#pragma unroll
        for (int l = 0; l < CANDIDATES; l++) {
            const float stretch = offset(candidates[l], other) * link.tightness;
            costs[l] = fmaf(link.count, rough_log2(fmaf(stretch, stretch, 1.0f)), costs[l]);
        }
    }
#pragma unroll
    for (int l = 1; l < CANDIDATES; l++) {
        if (costs[l] < costs[0]) costs[0] = costs[l], candidates[0] = candidates[l];
    }
    moved[item] = candidates[0];
}

KERNEL settle(u64 items, u32 first, u32 stride, const u32* moved, u32* positions) {
    ITEM(item);
    positions[first + item * stride] = moved[item];
}

struct Band { u32 start, count; float top; };

struct Turn {
    u64 random;
    u32 first, stride, nodes, bands;
    float beta, reach, spacing, damping, energy, ratio, horizon, tails[33];
};

const int LANES = 8;
const float LEAST_DEGREE = 0.1f, CLOSEST = 0.6835653f;

// The CPU stores a node's view of the others. Here each term goes straight into the sums of all steps.
struct Sums {
    float beta, pull, steps[LANES], costs[LANES], degrees[LANES];

    __device__ float separation(float offset, int l) const {
        return beta * __log2f(fmaxf(fabsf(offset - steps[l]), CLOSEST));
    }

    __device__ void add(float offset, float other, float count) {
#pragma unroll
        for (int l = 0; l < LANES; l++) {
            const float x = pull + other - separation(offset, l), small = exp2f(-fabsf(x));
            costs[l] += count * (fmaxf(x, 0.0f) + 1.442695f * log1pf(small));
            degrees[l] += count * (x > 0.0f ? 1.0f : small) / (1.0f + small);
        }
    }
};

// One band, as seen from `from`; `own` is the place of the node itself, if it is in this band.
struct Walk {
    const u32* positions;
    const float* pulls;
    const double* masses;
    u32 count, next, own, from;
    float top, near;

    __device__ float distance(bool ahead, u32 at) const {
        return ahead ? positions[at] - from : from - positions[at];
    }

    // Returns how many nodes it added, and leaves in `reached` how far they reach.
    __device__ u32 go(bool ahead, u32 most, float ratio, float horizon, float& reached, Sums& sums) const {
        const float sign = ahead ? 1.0f : -1.0f;
        u32 taken = 0, size = 1;
        reached = horizon;
        while (taken < most) {
            const u32 first = (ahead ? next + taken : next + count - 1 - taken) % count;
            const float nearest = distance(ahead, first);
            if ((nearest > horizon && horizon < HALF_TURN / 4) || (ahead && nearest > HALF_TURN)) break;
            if (nearest < near) {
                if (first != own) sums.add(sign * nearest, pulls[first], 1.0f);
                taken++;
                continue;
            }
            const u32 room = min(most - taken, ahead ? count - first : first + 1);
            size = min(min(max((u32)((ratio - 1.0f) * 0.8f * taken), 1u), room), 4 * size);
            u32 last;
            while (last = ahead ? first + size - 1 : first + 1 - size,
                   size > 1 && distance(ahead, last) > fminf(ratio * nearest, HALF_TURN)) {
                size /= 2;
            }
            const u32 start = min(first, last);
            const float mass = masses[start + size] - masses[start], farthest = distance(ahead, last);
            sums.add(sign * sqrtf(nearest * farthest), top + log2f(mass / size), size);
            taken += size;
            reached = fmaxf(reached, farthest);
        }
        return taken;
    }
};

// `positions` and `pulls` are those of the bands, joined; `places` finds a node in them.
KERNEL polish(u64 items, const Turn turn, const u64* offsets, const u32* neighbours,
              const Band* bands, const u32* places, const u32* positions, const float* pulls,
              const double* masses, u32* moved, float* fitted) {
    ITEM(item);
    const u64 node = turn.first + item * turn.stride;
    const u32 position = positions[places[node]];
    const float pull = pulls[places[node]], degree = offsets[node + 1] - offsets[node];
    const float margin = fminf(turn.reach * sqrtf(fmaxf(degree, 1.0f)), turn.nodes / 4.0f) * turn.spacing;

    u64 random = stream_of(turn.random, node);
    const u32 draw = bits(random);
    const float sizes[LANES] = {0.0f, 1.0f, -1.0f, 0.4f, -0.4f, 0.12f, -0.12f, 0.0f};
    Sums sums = {turn.beta, pull};
#pragma unroll
    for (int l = 0; l < LANES; l++) sums.steps[l] = margin * sizes[l] * (0.3f + 0.7f * uniform(draw, l));
    sums.steps[LANES - 1] = margin * (2.0f * uniform(draw, LANES) - 1.0f);
    for (u64 at = offsets[node]; at < offsets[node + 1]; at++) {
        const float other = offset(position, positions[places[neighbours[at]]]);
#pragma unroll
        for (int l = 0; l < LANES; l++) sums.costs[l] += sums.separation(other, l);
    }

    float beyond = 0.0f;
    for (u32 index = 0; index < turn.bands; index++) {
        const Band band = bands[index];
        if (band.count == 0) continue;
        const float near = exp2f((turn.energy + pull + band.top) / turn.beta) + margin + 1.0f;
        Walk walk = {positions + band.start, pulls + band.start, masses + band.start + index,
                     band.count, 0, places[node] - band.start, position, band.top, near};
        for (u32 end = band.count; walk.next < end;) {
            const u32 middle = (walk.next + end) / 2;
            if (walk.positions[middle] < position) walk.next = middle + 1; else end = middle;
        }
        u32 left = band.count;
        for (int ahead = 1; ahead >= 0; ahead--) {
            float reached;
            left -= walk.go(ahead, left, turn.ratio, turn.horizon * near, reached, sums);
            if (turn.horizon * near < HALF_TURN / 4) {
                const float octave = log2f(reached);
                const int whole = octave;
                const float tail = turn.tails[whole] + (turn.tails[whole + 1] - turn.tails[whole]) * (octave - whole);
                beyond += (float)walk.masses[band.count] * exp2f(tail - turn.beta * octave + pull + band.top);
            }
        }
    }

#pragma unroll
    for (int l = 1; l < LANES; l++) {
        if (sums.costs[l] < sums.costs[0]) {
            sums.costs[0] = sums.costs[l], sums.steps[0] = sums.steps[l], sums.degrees[0] = sums.degrees[l];
        }
    }
    const float target = fminf(fmaxf(degree, LEAST_DEGREE), turn.nodes - 1.0f - LEAST_DEGREE);
    const float excess = log2f((sums.degrees[0] + beyond) / target);
    moved[item] = shifted(position, sums.steps[0]);
    fitted[item] = pull - turn.damping * fminf(fmaxf(excess, -2.0f), 2.0f);
}
