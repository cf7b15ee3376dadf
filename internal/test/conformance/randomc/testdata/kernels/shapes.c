// Virtual calls: objects point at constant tables of functions.
typedef struct shape { const struct methods *methods; float a, b; } shape;
typedef struct { float width, height; } box;
struct methods { float (*area)(const shape *); box (*bounds)(const shape *, float scale); };

CALLED float disc_area(const shape *s) { return 3.14159265f * s->a * s->a; }
CALLED float slab_area(const shape *s) { return s->a * s->b; }
CALLED float wedge_area(const shape *s) { return slab_area(s) / 2; }
CALLED box disc_bounds(const shape *s, float scale) { return (box){2 * s->a * scale, 2 * s->a * scale}; }
CALLED box slab_bounds(const shape *s, float scale) { return (box){s->a * scale, __builtin_sqrtf(s->methods->area(s))}; }

static const struct methods kinds[] = {{disc_area, disc_bounds}, {slab_area, slab_bounds}, {wedge_area, slab_bounds}};

KERNEL void run(const u32 *in, u32 *out) {
	u32 id = global_id();
	shape shapes[4];
	for (int i = 0; i < 4; i++)
		shapes[i] = (shape){&kinds[in[i ? id + i : group_id()] % 3], unit(in[id + 300 * i]), unit(in[id + 2000 + i])};
	for (int i = 0; i < 4; i++) {
		box b = shapes[i].methods->bounds(&shapes[i], 1.5f);
		out[id * OUTPUTS + 2 * i] = float_bits(shapes[i].methods->area(&shapes[i]));
		out[id * OUTPUTS + 2 * i + 1] = float_bits(b.width - b.height);
	}
}
