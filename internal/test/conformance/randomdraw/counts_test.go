package randomdraw

// sample is an x, a y, a layer and a sample's number.
type sample [4]uint32

// counts is the range that a query can have, if each sample passes as often as it did in some scene.
type counts struct {
	fewest, most int64
	low, high    map[sample]int
}

func (c *counts) allow(total uint64) bool {
	return c.low != nil && c.fewest <= int64(total) && int64(total) <= c.most
}

// widen takes in a scene. Its total also has the samples that were discarded after early tests.
func (c *counts) widen(total uint64, passed map[sample]int) {
	if c.low == nil {
		c.fewest, c.most, c.low, c.high = int64(total), int64(total), map[sample]int{}, map[sample]int{}
		for at, n := range passed {
			c.low[at], c.high[at] = n, n
		}
		return
	}
	for at, low := range c.low {
		if n := passed[at]; n < low {
			c.fewest, c.low[at] = c.fewest-int64(low-n), n
		}
	}
	for at, n := range passed {
		if high := c.high[at]; n > high {
			c.most, c.high[at] = c.most+int64(n-high), n
		}
	}
	c.fewest, c.most = min(c.fewest, int64(total)), max(c.most, int64(total))
}
