package job

import (
	"encoding/binary"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/datafile"
	"github.com/wavelift/wavelift/isa"
	"github.com/wavelift/wavelift/pm4"
)

// The keys that hold text, and the languages that it can be in.
const (
	assembly = "assembly"
	commands = "commands"
)

// source is text that stands for a region's first contents.
type source struct {
	language string
	text     string
	file     string // or "" if it is in the job file, as the key of that language in a table
	in       table
}

// commandSource returns nil unless a file has the text form of commands.
func commandSource(file datafile.File, t table) *source {
	if text, ok := file.ReadCommands(); ok {
		return &source{commands, text, file.Path, t}
	}
	return nil
}

// located returns the text with as many lines before it as it has in its file, and that file.
func (s *source) located() (text, file string) {
	if s.file != "" {
		return s.text, s.file
	}
	// TOML drops the line end after the quotes that open a long string.
	first := max(lineOf(s.in.text, s.in.at.child(s.language)), 1)
	opening := strings.TrimSpace(strings.Split(string(s.in.text), "\n")[first-1])
	for _, quotes := range []string{`'''`, `"""`} {
		if strings.HasSuffix(opening, quotes) && strings.Count(opening, quotes)%2 == 1 {
			first++
		}
	}
	return strings.Repeat("\n", first-1) + s.text, s.in.path
}

func translate(language, text string, chip isa.Chip, regions map[string]pm4.Region) ([]byte, error) {
	if language == assembly {
		return datafile.Assemble(text, chip)
	}
	parsed, err := datafile.ParseCommands(text, regions)
	if err != nil {
		return nil, err
	}
	return binary.Append(nil, le, parsed.Words)
}

var errorLine = regexp.MustCompile(`line (\d+)(?:: )?`)

// bytes returns what the text stands for. An error starts with the file and the line.
func (s *source) bytes(chip isa.Chip, regions map[string]pm4.Region) ([]byte, error) {
	data, err := translate(s.language, s.text, chip, regions)
	if err == nil {
		return data, nil
	}
	text, file := s.located()
	_, err = translate(s.language, text, chip, regions)
	if match := errorLine.FindStringSubmatch(err.Error()); match != nil {
		return nil, fmt.Errorf("%s:%s: %s", file, match[1], strings.TrimPrefix(err.Error(), "line "+match[1]+": "))
	}
	return nil, fmt.Errorf("%s: %w", file, err)
}

// line returns FILE:LINE for the byte at an offset, or "".
func (s *source) line(offset uint64, chip isa.Chip, regions map[string]pm4.Region) string {
	text, file := s.located()
	line := 0
	if s.language == commands {
		if parsed, err := pm4.Parse(text, regions); err == nil {
			line = parsed.Line(offset)
		}
	} else {
		line = isa.Target{Chip: chip}.LineAt(text, int(offset))
		if line == 0 {
			line = isa.Target{Chip: chip, Wave64: true}.LineAt(text, int(offset))
		}
	}
	if line == 0 {
		return ""
	}
	return fmt.Sprintf("%s:%d", file, line)
}

// symbolsOf returns regions for commands to name. Before a run, those with no address of their
// own have one that is aligned as theirs will be.
func symbolsOf(regions []*region, mapped map[*region]*mapping) map[string]pm4.Region {
	const somewhere = 0x1234_0000_0000
	symbols := make(map[string]pm4.Region, len(regions))
	for _, r := range regions {
		at := r.Start
		if m, ok := mapped[r]; ok {
			at = m.at
		} else if !r.fixed {
			at = somewhere
		}
		symbols[r.name] = pm4.Region{Address: uint64(at), Size: r.Size}
	}
	return symbols
}

// addLines tells a stop which lines of text gave its packets and instructions.
func (r *run) addLines(s *Stop) {
	const mostReasons = 8 // each line costs a translation
	places := []wavelift.Place{s.Place}
	if refusal, ok := errors.AsType[*wavelift.Refusal](s.Err); ok {
		for _, reason := range refusal.Reasons[1:min(len(refusal.Reasons), mostReasons)] {
			places = append(places, reason.Place)
		}
	}
	add := func(at uint64) {
		if line := r.lineAt(wavelift.Address(at)); line != "" && !slices.Contains(s.Lines, line) {
			s.Lines = append(s.Lines, line)
		}
	}
	for _, place := range places {
		if place.Packet != "" {
			add(place.PacketAddress)
		}
		if entry, err := strconv.ParseUint(place.Program, 0, 64); err == nil && place.Instruction != "" {
			add(entry + uint64(place.Offset))
		}
	}
	if s.Lines != nil {
		s.Message += " at " + strings.Join(s.Lines, ", ")
	}
}

func (r *run) lineAt(at wavelift.Address) string {
	for _, mapped := range r.regions {
		m, region := r.mapped[mapped], mapped.owner
		offset, text := mapped.offset+uint64(at-m.at), region.source
		if !m.present || uint64(at-m.at) >= mapped.Size || offset >= region.covered || slices.ContainsFunc(r.steps, func(s step) bool { return s.overwrites(at) }) {
			continue
		}
		if strings.EqualFold(filepath.Ext(region.file.Path), ".s") {
			raw, _ := region.file.ReadRaw(datafile.MaxText)
			text = &source{language: assembly, text: datafile.DecodeText(raw), file: region.file.Path}
		}
		if text != nil {
			return text.line(offset, r.profile.Chip, symbolsOf(r.regions, r.mapped))
		}
	}
	return ""
}

func (s step) overwrites(at wavelift.Address) bool {
	w, ok := s.action.(*write)
	return ok && uint64(at-w.at) < uint64(len(w.data))
}
