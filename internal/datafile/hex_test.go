package datafile

import (
	"strings"
	"testing"
)

// The dumps are what the tools printed for these bytes.
var dumped = "deadbeef # a // b\x00\x01\x02\x80\xbf |" + strings.Repeat("\x00", 40) + "cafe"

func TestDumps(t *testing.T) {
	for tool, text := range map[string]string{
		"xxd": `
00000000: 6465 6164 6265 6566 2023 2061 202f 2f20  deadbeef # a // 
00000010: 6200 0102 80bf 207c 0000 0000 0000 0000  b..... |........
00000020: 0000 0000 0000 0000 0000 0000 0000 0000  ................
00000030: 0000 0000 0000 0000 0000 0000 0000 0000  ................
00000040: 6361 6665                                cafe
`,
		"xxd -u -g4": `
00000000: 64656164 62656566 20232061 202F2F20  deadbeef # a // 
00000010: 62000102 80BF207C 00000000 00000000  b..... |........
00000020: 00000000 00000000 00000000 00000000  ................
00000030: 00000000 00000000 00000000 00000000  ................
00000040: 63616665                             cafe
`,
		"xxd -e": `
00000000: 64616564 66656562 61202320 202f2f20  deadbeef # a // 
00000010: 02010062 7c20bf80 00000000 00000000  b..... |........
00000020: 00000000 00000000 00000000 00000000  ................
00000030: 00000000 00000000 00000000 00000000  ................
00000040: 65666163                             cafe
`,
		"hexdump -C": `
00000000  64 65 61 64 62 65 65 66  20 23 20 61 20 2f 2f 20  |deadbeef # a // |
00000010  62 00 01 02 80 bf 20 7c  00 00 00 00 00 00 00 00  |b..... |........|
00000020  00 00 00 00 00 00 00 00  00 00 00 00 00 00 00 00  |................|
*
00000040  63 61 66 65                                       |cafe|
00000044
`,
		"od -Ax -tx4z": `
000000 64616564 66656562 61202320 202f2f20  >deadbeef # a // <
000010 02010062 7c20bf80 00000000 00000000  >b..... |........<
000020 00000000 00000000 00000000 00000000  >................<
*
000040 65666163                             >cafe<
000044
`,
	} {
		if got, err := ParseHex(text); err != nil || string(got) != dumped {
			t.Errorf("%s: %q, %v", tool, got, err)
		}
		if got, err := ParseHex(strings.ReplaceAll(text, "\n", " \n  ")); err != nil || string(got) != dumped {
			t.Errorf("%s with spaces around its lines: %q, %v", tool, got, err)
		}
	}
}

func TestWordsWithAddresses(t *testing.T) {
	for _, text := range []string{
		"0x1000 <table>:\t0x00000001\t0x00000002\n0x1008 <table+8>:\t0x00000003\n",
		"# by dword\n0: 00000001, 00000002 // two\n2: 00000003",
		"1 2 3",
	} {
		if got, err := ParseHex(text); err != nil || string(got) != "\x01\x00\x00\x00\x02\x00\x00\x00\x03\x00\x00\x00" {
			t.Errorf("%q: %q, %v", text, got, err)
		}
	}
}

func TestTablesAreNotTakenForDumps(t *testing.T) {
	for text, words := range map[string]int{
		"00000000 00000004 00000008 0000000c\n00000010 00000014 00000018 0000001c":                       8,
		"00000000 00000001\n00000004 00000002\n00000008 00000003":                                        6,
		"00000000\n00000000\n00000000":                                                                   3,
		"0x00000000 00000001 00000002 00000003 00000004\n0x00000010 00000001 00000002 00000003 00000004": 10,
	} {
		if got, err := ParseHex(text); err != nil || len(got) != 4*words {
			t.Errorf("%q: %d bytes, %v", text, len(got), err)
		}
	}
}

func TestDoubtfulDumpsAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"000000 00000001 00000002 00000003 00000004\n000010 00000005\n000014":    "line 1: the first column counts the bytes",
		"0000000 00000001 00000002 00000003 00000004\n0000020 00000005\n0000024": "line 1: the first column counts the bytes",
		"0000000 0001 0000\n0000004":  "line 1: the first column counts the bytes",
		"0: 00000001\n10: 00000002":   "line 2 of the dump: the address 0x10 does not follow 4 bytes at 0x0",
		"0: 00000001\n4: 0000000g":    `line 2 of the dump: "0000000g" is neither`,
		"0: 01 00000002":              "differ in length",
		"0: 0001 0002":                "byte order is not known",
		"0: 00000001\n*":              "ends with a star",
		"0: 00000001\n*\nffffffff00:": "more than 268435456 bytes",
	} {
		if _, err := ParseHex(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestDumpsOfBytes(t *testing.T) {
	for tool, text := range map[string]string{
		"xxd -i": `
unsigned char d[] = {
  0x64, 0x65, 0x61, 0x64, 0x62, 0x65, 0x65, 0x66, 0x20, 0x23, 0x20, 0x61,
  0x20, 0x2f, 0x2f, 0x20, 0x62, 0x00, 0x01, 0x02, 0x80, 0xbf, 0x20, 0x7c,
  0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00,
  0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00,
  0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00,
  0x00, 0x00, 0x00, 0x00, 0x63, 0x61, 0x66, 0x65
};
unsigned int d_len = 68;
`,
		"od -tx1": `
0000000 64 65 61 64 62 65 65 66 20 23 20 61 20 2f 2f 20
0000020 62 00 01 02 80 bf 20 7c 00 00 00 00 00 00 00 00
0000040 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00
*
0000100 63 61 66 65
0000104
`,
		"od -tx1z": `
0000000 64 65 61 64 62 65 65 66 20 23 20 61 20 2f 2f 20  >deadbeef # a // <
0000020 62 00 01 02 80 bf 20 7c 00 00 00 00 00 00 00 00  >b..... |........<
0000040 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00  >................<
*
0000100 63 61 66 65                                      >cafe<
0000104
`,
		"od -Ad -tx1": `
0000000 64 65 61 64 62 65 65 66 20 23 20 61 20 2f 2f 20
0000016 62 00 01 02 80 bf 20 7c 00 00 00 00 00 00 00 00
0000032 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00
*
0000064 63 61 66 65
0000068
`,
		"od -Ax -tx1": `
000000 64 65 61 64 62 65 65 66 20 23 20 61 20 2f 2f 20
000010 62 00 01 02 80 bf 20 7c 00 00 00 00 00 00 00 00
000020 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00
*
000040 63 61 66 65
000044
`,
		"od -tx4z": `
0000000 64616564 66656562 61202320 202f2f20  >deadbeef # a // <
0000020 02010062 7c20bf80 00000000 00000000  >b..... |........<
0000040 00000000 00000000 00000000 00000000  >................<
*
0000100 65666163                             >cafe<
0000104
`,
	} {
		if got, err := ParseHex(text); err != nil || string(got) != dumped {
			t.Errorf("%s: %q, %v", tool, got, err)
		}
	}
	if got, err := ParseHex("0: 33 31 31"); err != nil || string(got) != "311" {
		t.Errorf("bytes that spell the next one: %q, %v", got, err)
	}
}

func TestListsOfOtherSizesAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		// xxd -i
		"  0x01, 0x02\n": "dump of bytes",
		// od -An -tx1
		" 01 02 03 04 05 06 07 08 09 0a 0b 0c 0d 0e 0f 10\n 11 12 13 14\n": "dump of bytes",
		// xxd -p -c1
		"01\n02\n03\n04\n": "dump of bytes",
		// od -An -tx2
		" 0201 0403 0605 0807\n": "16-bit numbers",
		// od -An -tx8
		" 0000000000000001\n": "64-bit numbers",
		// od
		"0000000 001001 002003 003005 004007\n0000010\n": "first column counts",
		// od -Ad -tx4
		"0000000 04030201 08070605 0c0b0a09 100f0e0d\n0000016 14131211\n0000020\n": "first column counts",
		// od -b
		"0000000 001 002 003 004\n0000004\n": "first column counts",
		// od -An -tx1
		" 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00\n*\n 0f 0f 0f 0f 0f 0f 0f 0f 0f 0f 0f 0f 0f 0f 0f 0f\n": "star and no addresses",
		// od -tx1
		"0000000 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00\n*\n0000100\n": "base of the dump",
	} {
		if _, err := ParseHex(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

// CHANGELOG.md gives this step for a file of words that all have two digits.
func TestOneLongNumberMakesAListWords(t *testing.T) {
	if got, err := ParseHex("00000010 20 30 40"); err != nil || string(got) != "\x10\x00\x00\x00\x20\x00\x00\x00\x30\x00\x00\x00\x40\x00\x00\x00" {
		t.Errorf("%q, %v", got, err)
	}
}

func FuzzParseHex(f *testing.F) {
	for _, seed := range []string{"1, 0x2 # 3", "0: 6162 6364  abcd\n*\n10:", "00000000  61 00  |a.|\n00000002", "0x10 <a+4>: 0x00000001"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if data, err := ParseHex(text); err != nil && (data != nil || strings.Contains(err.Error(), "\n")) {
			t.Errorf("%q gives %q and %q", text, data, err)
		}
	})
}
