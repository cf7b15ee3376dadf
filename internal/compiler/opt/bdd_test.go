package opt

import (
	"testing"

	"pgregory.net/rapid"
)

// Six atoms have a truth table of 64 bits, which machine words can check.
func TestFormulasAreEqualJustWhenTheirTablesAre(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := newFormulas(nil)
		all, tables := []formula{never, always}, []uint64{0, 1<<64 - 1}
		for atom := range 6 {
			var table uint64
			for row := range 64 {
				table |= uint64(row>>atom&1) << row
			}
			all, tables = append(all, d.atom()), append(tables, table)
		}
		for range 60 {
			pick := rapid.IntRange(0, len(all)-1)
			i, j := pick.Draw(t, "first"), pick.Draw(t, "second")
			f, table := d.and(all[i], all[j].not()), tables[i]&^tables[j]
			if rapid.Bool().Draw(t, "xor") {
				f, table = d.xor(all[i], all[j]), tables[i]^tables[j]
			}
			if implies, want := d.implies(all[i], all[j]), tables[i]&^tables[j] == 0; implies != want && (implies || d.fuel >= 0) {
				t.Fatalf("%#x implies %#x: got %v", tables[i], tables[j], implies)
			}
			if d.atoms > 6 {
				return // out of fuel, and so entitled to know nothing
			}
			for k := range all {
				if (f == all[k]) != (table == tables[k]) {
					t.Fatalf("formulas %d and %d have tables %#x and %#x", f, all[k], table, tables[k])
				}
			}
			all, tables = append(all, f), append(tables, table)
		}
	})
}
