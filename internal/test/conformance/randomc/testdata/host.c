// Runs a kernel on the host, from standard input to standard output. The
// work-items of a group are coroutines, which take turns at each barrier.
#include <stdio.h>
#include <ucontext.h>

#include "kernel.h"

void run(const u32 *in, u32 *out);

static u32 in[INPUTS], out[GROUPS * GROUP * OUTPUTS], item, group, offered[GROUP], ended[GROUP];
static ucontext_t scheduler, items[GROUP];
static char stacks[GROUP][1 << 16];

u32 local_id(void) { return item; }
u32 group_id(void) { return group; }
void barrier(void) { swapcontext(&items[item], &scheduler); }

u32 shuffle(u32 x, u32 lane) {
	offered[item] = x;
	barrier();
	x = offered[item & ~31 | lane & 31];
	barrier();
	return x;
}

u32 vote(_Bool holds) {
	u32 mask = 0;
	offered[item] = holds;
	barrier();
	for (u32 lane = 0; lane < 32; lane++)
		mask |= offered[item & ~31 | lane] << lane;
	barrier();
	return mask;
}

static void start(void) {
	run(in, out);
	ended[item] = 1;
}

int main(void) {
	if (fread(in, sizeof in, 1, stdin) != 1)
		return 1;
	for (group = 0; group < GROUPS; group++) {
		for (item = 0; item < GROUP; item++) {
			getcontext(&items[item]);
			items[item].uc_stack = (stack_t){.ss_sp = stacks[item], .ss_size = sizeof stacks[item]};
			items[item].uc_link = &scheduler;
			makecontext(&items[item], start, 0);
			ended[item] = 0;
		}
		for (u32 running = GROUP; running > 0;)
			for (item = running = 0; item < GROUP; item++)
				if (!ended[item]) {
					swapcontext(&scheduler, &items[item]);
					running++;
				}
	}
	return fwrite(out, sizeof out, 1, stdout) != 1;
}
