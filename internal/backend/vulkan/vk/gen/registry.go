package main

import (
	"encoding/xml"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// registry is the part of vk.xml that the bindings need.
type registry struct {
	Types      []*typeDef `xml:"types>type"`
	Enums      []enumSet  `xml:"enums"`
	Commands   []*command `xml:"commands>command"`
	Features   []addition `xml:"feature"`
	Extensions []addition `xml:"extensions>extension"`
}

type typeDef struct {
	API      string        `xml:"api,attr"`
	Category string        `xml:"category,attr"`
	NameAttr string        `xml:"name,attr"`
	NameTag  string        `xml:"name"`
	Base     string        `xml:"type"`
	Members  []declaration `xml:"member"`
	Source   string        `xml:",innerxml"`
}

func (t *typeDef) name() string { return t.NameAttr + t.NameTag }

type command struct {
	API    string        `xml:"api,attr"`
	Proto  declaration   `xml:"proto"`
	Params []declaration `xml:"param"`
}

// declaration is a member, a parameter or a command's result.
type declaration struct {
	API    string `xml:"api,attr"`
	Type   string `xml:"type"`
	Name   string `xml:"name"`
	Tag    string `xml:"values,attr"` // of an sType member
	Source string `xml:",innerxml"`
}

var (
	markup    = regexp.MustCompile(`(?s)<comment>.*?</comment>|<[^>]*>`)
	dimension = regexp.MustCompile(`\[(\w+)\]`)
)

// text is the declaration as C.
func (d declaration) text() string { return markup.ReplaceAllString(d.Source, "") }

// addition is a core version or an extension.
type addition struct {
	API    string      `xml:"api,attr"`
	Name   string      `xml:"name,attr"`
	Number string      `xml:"number,attr"`
	Values []enumerant `xml:"require>enum"`
}

type enumSet struct {
	Name   string      `xml:"name,attr"`
	Values []enumerant `xml:"enum"`
}

type enumerant struct {
	Name      string `xml:"name,attr"`
	Extends   string `xml:"extends,attr"`
	Value     string `xml:"value,attr"`
	Bit       string `xml:"bitpos,attr"`
	Offset    string `xml:"offset,attr"`
	Extension string `xml:"extnumber,attr"`
	Sign      string `xml:"dir,attr"`
}

// literal is the value as Go, or empty for an alias.
func (e enumerant) literal() string {
	switch {
	case e.Bit != "":
		return "1 << " + e.Bit
	case e.Offset != "":
		extension, _ := strconv.Atoi(e.Extension)
		offset, _ := strconv.Atoi(e.Offset)
		return e.Sign + strconv.Itoa(1_000_000_000+1000*(extension-1)+offset)
	}
	return e.Value
}

// forVulkan tells Vulkan's entries from those of Vulkan SC.
func forVulkan(api string) bool {
	return api == "" || slices.Contains(strings.Split(api, ","), "vulkan")
}

func parseRegistry(text []byte) (*registry, error) {
	var r registry
	if err := xml.Unmarshal(text, &r); err != nil {
		return nil, err
	}
	foreign := func(d declaration) bool { return !forVulkan(d.API) }
	r.Types = slices.DeleteFunc(r.Types, func(t *typeDef) bool { return !forVulkan(t.API) })
	r.Commands = slices.DeleteFunc(r.Commands, func(c *command) bool { return !forVulkan(c.API) })
	r.Features = slices.DeleteFunc(r.Features, func(a addition) bool { return !forVulkan(a.API) })
	for _, t := range r.Types {
		t.Members = slices.DeleteFunc(t.Members, foreign)
	}
	for _, c := range r.Commands {
		c.Params = slices.DeleteFunc(c.Params, foreign)
	}
	return &r, nil
}

// enumerants returns the values of each enumeration: its own, then those that
// core versions and the wanted extensions add.
func (r *registry) enumerants() map[string][]enumerant {
	sets := map[string][]enumerant{}
	seen := map[string]bool{}
	add := func(set string, e enumerant) {
		if e.literal() != "" && !seen[e.Name] {
			seen[e.Name] = true
			sets[set] = append(sets[set], e)
		}
	}
	for _, set := range r.Enums {
		for _, e := range set.Values {
			add(set.Name, e)
		}
	}
	for _, a := range slices.Concat(r.Features, r.Extensions) {
		if a.API == "" && !slices.Contains(wantedExtensions, a.Name) {
			continue
		}
		for _, e := range a.Values {
			if e.Extension == "" {
				e.Extension = a.Number
			}
			add(e.Extends, e)
		}
	}
	return sets
}
