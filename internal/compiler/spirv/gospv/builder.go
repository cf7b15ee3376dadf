package gospv

import "github.com/wavelift/wavelift/internal/compiler/spirv/spv"

// builder appends instructions to a body, and shares those that it has already.
type builder struct {
	*body
	region *region
	shared map[operation]value // may name instructions that have been undone
	spent  effort
}

// effort counts instructions, dead ones included, as body.size and body.weight do.
type effort struct{ size, weight int }

func newBuilder() builder {
	top := &region{}
	return builder{body: &body{insts: make([]inst, 1, 256), top: top}, region: top, shared: make(map[operation]value, 128)}
}

// at returns an instruction; the pointer is good until the next is added.
func (b *builder) at(v value) *inst { return &b.insts[v] }

func (b *builder) kindOf(v value) kind { return b.insts[v].kind }

// known returns the bits of v if it is a constant.
func (b *builder) known(v value) (uint64, bool) {
	return b.insts[v].must, b.insts[v].op == opConstant
}

// record adds an instruction that has no place in the region's code.
func (b *builder) record(in inst) value {
	b.insts = append(b.insts, in)
	return value(len(b.insts) - 1)
}

func (b *builder) find(o operation) value {
	if v := b.shared[o]; int(v) < len(b.insts) && b.insts[v].operation == o && b.visible(v) {
		return v
	}
	return none
}

// visible reports whether v may be used in the current region.
func (b *builder) visible(v value) bool {
	home := b.insts[v].region
	if home == nil {
		return true
	}
	for b.insts[home.owner].op == opLoop {
		home = home.parent
	}
	r := b.region
	for r.depth > home.depth {
		r = r.parent
	}
	return r == home
}

func (b *builder) constant(k kind, bits uint64) value {
	bits &= k.mask()
	o := operation{opConstant, k, [3]value{value(bits), value(bits >> 32)}}
	v := b.find(o)
	if v == none {
		v = b.record(inst{operation: o, bitRange: exactly(bits)})
		b.shared[o] = v
	}
	return v
}

func (b *builder) truth(t bool) value {
	if t {
		return b.constant(boolean, 1)
	}
	return b.constant(boolean, 0)
}

func (b *builder) param(k kind) value {
	v := b.record(inst{operation: operation{opParam, k, [3]value{value(len(b.params))}}, bitRange: unknown(k)})
	b.params = append(b.params, v)
	return v
}

// append adds an instruction to the region, even if it has one like it.
func (b *builder) append(o operation, r bitRange, d *detail) value {
	v := b.record(inst{o, r, b.region, d})
	b.region.code = append(b.region.code, v)
	b.region.cost += b.cost(b.at(v))
	b.spent.size++
	b.spent.weight++
	return v
}

// pure returns the value of an operation with no effect, whose bits lie in r.
func (b *builder) pure(op spv.Op, k kind, r bitRange, args ...value) value {
	r.may &= k.mask()
	r.must &= k.mask()
	if r.known() {
		return b.constant(k, r.must)
	}
	o := operation{op: op, kind: k}
	copy(o.args[:], args)
	v := b.find(o)
	if v == none {
		v = b.append(o, r, nil)
		b.shared[o] = v
	}
	return v
}

// mark is a point in a region that the builder can go back to.
type mark struct {
	region            *region
	insts, code, cost int
	spent             effort
}

func (b *builder) mark() mark {
	return mark{b.region, len(b.insts), len(b.region.code), b.region.cost, b.spent}
}

func (b *builder) undo(m mark) {
	b.region, b.insts, b.spent = m.region, b.insts[:m.insts], m.spent
	b.region.code, b.region.cost = b.region.code[:m.code], m.cost
}

// branch is an if and else at the end of a region.
type branch struct {
	arms  [2]region
	owner value // none if it became selects
}

func (b *builder) openBranch(condition value) *branch {
	arm := region{parent: b.region, depth: b.region.depth + 1, condition: condition}
	br := &branch{arms: [2]region{arm, arm}}
	br.arms[0].truth = true
	return br
}

// closeBranch goes on after the branch. Cheap arms move out of it.
func (b *builder) closeBranch(br *branch) {
	yes, no := &br.arms[0], &br.arms[1]
	b.region = yes.parent
	if yes.cost+no.cost > selectLimit {
		br.owner = b.append(operation{opBranch, void, [3]value{yes.condition}}, bitRange{}, &detail{regions: [2]*region{yes, no}})
		yes.owner, no.owner = br.owner, br.owner
		return
	}
	for _, arm := range [...]*region{yes, no} {
		for _, v := range arm.code {
			b.at(v).region = b.region
		}
		b.region.code = append(b.region.code, arm.code...)
		b.region.cost += arm.cost
	}
}

// join returns, after a closed branch, the value from the arm that ran. If an
// arm gives none, the value does not matter there.
func (b *builder) join(br *branch, yes, no value) value {
	if yes == no {
		return yes
	}
	if yes == none || no == none {
		given := max(yes, no)
		if b.visible(given) {
			return given
		}
		// Not OpUndef: the bit range must hold even where the value is not wanted.
		if zero := b.constant(b.kindOf(given), 0); yes == none {
			yes = zero
		} else {
			no = zero
		}
	}
	if b.visible(yes) && b.visible(no) {
		return b.choose(br.arms[0].condition, yes, no)
	}
	o := operation{spv.OpPhi, b.kindOf(yes), [3]value{yes, no, br.owner}}
	v := b.find(o)
	if v == none {
		v = b.record(inst{operation: o, bitRange: b.at(yes).union(b.at(no).bitRange), region: b.region})
		b.shared[o] = v
		b.at(br.owner).phis = append(b.at(br.owner).phis, v)
	}
	return v
}

// foldTested returns a constant for a condition that an enclosing branch has tested.
func (b *builder) foldTested(condition value) value {
	if _, ok := b.known(condition); ok {
		return condition
	}
	for r := b.region; r != nil; r = r.parent {
		if r.condition == condition {
			return b.truth(r.truth)
		}
		if r.condition != none && b.opposite(r.condition, condition) {
			return b.truth(!r.truth)
		}
	}
	return condition
}
