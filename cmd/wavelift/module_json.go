package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strconv"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/shader"
)

// moduleFile is the JSON beside a module.
type moduleFile struct {
	SPIRV string `json:"spirv"`
	Image string `json:"code_image,omitempty"`
	*shader.Module

	// These hide the module's, which encode writes itself.
	Host       struct{} `json:"host,omitzero"`
	Bindings   struct{} `json:"bindings,omitzero"`
	Parameters struct{} `json:"parameters,omitzero"`
	Arguments  struct{} `json:"arguments,omitzero"`
	Tables     struct{} `json:"tables,omitzero"`
	Stops      struct{} `json:"stops,omitzero"`
}

// moduleEncoder gives each item of a list one line. A module may have thousands, and
// a library repeats them from kernel to kernel, so it encodes each only once.
type moduleEncoder struct {
	text bytes.Buffer
	err  error

	hosts      map[*wavelift.Probe][]byte
	bindings   map[shader.Binding][]byte
	parameters map[shader.Parameter][]byte
	arguments  map[shader.Argument][]byte
	strings    map[string][]byte
}

// encode returns text that lasts until the next call.
func (e *moduleEncoder) encode(f *moduleFile) ([]byte, error) {
	e.text.Reset()
	if err := printJSON(&e.text, f); err != nil {
		return nil, err
	}
	e.text.Truncate(e.text.Len() - len("\n}\n"))
	m := f.Module
	e.text.WriteString(",\n  \"host\": ")
	e.text.Write(encodeOnce(e, &e.hosts, m.Host))
	e.list("bindings", len(m.Bindings), func(i int) { e.text.Write(encodeOnce(e, &e.bindings, m.Bindings[i])) })
	e.list("parameters", len(m.Parameters), func(i int) { e.text.Write(encodeOnce(e, &e.parameters, m.Parameters[i])) })
	if m.Arguments != nil {
		e.list("arguments", len(m.Arguments), func(i int) { e.text.Write(encodeOnce(e, &e.arguments, m.Arguments[i])) })
	}
	if len(m.Tables) > 0 {
		tables, _ := json.Marshal(m.Tables) // which cannot fail
		e.text.WriteString(",\n  \"tables\": ")
		e.text.Write(tables)
	}
	var kind, what []byte
	e.list("stops", len(m.Stops), func(i int) {
		s := m.Stops[i]
		if i == 0 || s.Kind != m.Stops[i-1].Kind || s.What != m.Stops[i-1].What {
			kind, what = encodeOnce(e, &e.strings, s.Kind), encodeOnce(e, &e.strings, s.What)
		}
		line := strconv.AppendUint(append(e.text.AvailableBuffer(), `{"site":`...), uint64(s.Site), 10)
		line = append(append(append(append(line, `,"kind":`...), kind...), `,"what":`...), what...)
		e.text.Write(append(strconv.AppendInt(append(line, `,"offset":`...), s.Offset, 10), '}'))
	})
	e.text.WriteString("\n}\n")
	return e.text.Bytes(), e.err
}

func (e *moduleEncoder) list(name string, count int, write func(i int)) {
	e.text.WriteString(",\n  \"" + name + "\": [")
	for i := range count {
		if i > 0 {
			e.text.WriteByte(',')
		}
		e.text.WriteString("\n    ")
		write(i)
	}
	e.text.WriteString("\n  ]")
}

func encodeOnce[T comparable](e *moduleEncoder, known *map[T][]byte, value T) []byte {
	text, ok := (*known)[value]
	if !ok {
		var err error
		text, err = json.Marshal(value)
		if *known == nil {
			*known = map[T][]byte{}
		}
		(*known)[value], e.err = text, cmp.Or(e.err, err)
	}
	return text
}
