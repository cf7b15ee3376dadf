package descriptor

import "testing"

// The words are put together by hand, from the bit ranges in AMD's RDNA2 manual.
func TestImage(t *testing.T) {
	d := [8]uint32{0x0001_2345, 0xc380_0080, 0x810d_c1df, 0x91b3_1fac, 0x0002_0005, 0xa0}
	for name, c := range map[string][2]uint64{
		"base":         {ImageBase(d), 0x8000_0123_4500},
		"width":        {uint64(ImageWidth(d)), 1920},
		"height":       {uint64(ImageHeight.Of(d)), 1079},
		"format":       {uint64(ImageFormat.Of(d)), 56},
		"selects":      {uint64(ImageSelects.Of(d)), SelectXYZW},
		"swizzle mode": {uint64(ImageSwizzleMode.Of(d)), 27},
		"last level":   {uint64(ImageLastLevel.Of(d)), 3},
		"first layer":  {uint64(ImageBaseArray.Of(d)), 2},
		"levels":       {uint64(ImageMaxMip.Of(d)), 10},
		"one level":    {uint64(WithLevel(d, 2)[3]), 0x91b2_2fac},
		"metadata":     {ImageMetadata(WithMetadata(d, 0x8000_0abc_de00, true, false)), 0x8000_0abc_de00},
		"its flags":    {uint64(WithMetadata(d, 0, true, false)[6]), 0x28_0000},
	} {
		if c[0] != c[1] {
			t.Errorf("%s: got %#x, want %#x", name, c[0], c[1])
		}
	}
}

func TestAValueStaysInItsField(t *testing.T) {
	d := BufferRecords.With(BufferStride.With([4]uint32{}, ^uint32(0)), ^uint32(0))
	if want := [4]uint32{0, 0x3fff_0000, 0xffff_ffff, 0}; d != want || BufferRecords.Of(d) != want[2] {
		t.Errorf("got %#x, want %#x", d, want)
	}
	if got := BufferCheck.With([4]uint32{}, CheckOffset)[3]; got != RawBufferWord {
		t.Errorf("a raw buffer's last word is %#x", got)
	}
}
