package main

import (
	"errors"
	"go/ast"
	"maps"
	"slices"
	"strconv"

	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/compiler/lift"
	"github.com/wavelift/wavelift/isa"
	"github.com/wavelift/wavelift/pm4"
)

// handledPackets returns the opcodes that the command processor has a handler for, by their constants' names.
func handledPackets(all []*declaration) (map[string]pm4.Opcode, error) {
	constants, handled := map[string]pm4.Opcode{}, map[string]pm4.Opcode{}
	for _, d := range all {
		if literal, ok := d.Node.(*ast.BasicLit); ok && d.file == "pm4/opcodes.go" {
			value, _ := strconv.ParseUint(literal.Value, 0, 8)
			constants[d.name] = pm4.Opcode(value)
		}
	}
	for _, d := range all {
		if table, ok := d.Node.(*ast.CompositeLit); ok && d.file == "internal/frontend/cp/handlers.go" && d.name == "handlers" {
			for _, entry := range table.Elts {
				name := nameOf(entry.(*ast.KeyValueExpr).Key)
				handled[name] = constants[name]
			}
			return handled, nil
		}
	}
	return nil, errors.New("the command processor's table of handlers is gone")
}

// unhandledPackets returns the names of the other packets that package pm4 knows.
func unhandledPackets(handled map[string]pm4.Opcode) (names []string) {
	opcodes := slices.Collect(maps.Values(handled))
	for i := range 256 {
		if op := pm4.Opcode(i); op.Known() && !slices.Contains(opcodes, op) {
			names = append(names, op.String())
		}
	}
	return names
}

// packetsWith returns the names of the handled packets that have a field.
func packetsWith(handled map[string]pm4.Opcode, field string) (names []string) {
	for _, op := range slices.Sorted(maps.Values(handled)) {
		if _, ok := op.Field(field); ok {
			names = append(names, op.String())
		}
	}
	return names
}

// registersWith returns the names of the registers that have all of some fields.
// Of a numbered series it returns the first.
func registersWith(fields []string) (names []string) {
	var last []register.Field
	for id := range register.ID(1 << 16) {
		own := id.Fields()
		lacks := func(name string) bool {
			return !slices.ContainsFunc(own, func(f register.Field) bool { return f.Name == name })
		}
		if !slices.ContainsFunc(fields, lacks) && len(own) != len(last) {
			names, last = append(names, id.String()), own
		}
	}
	return names
}

// refusedOpcodes returns the mnemonics of both instruction sets by the reason for their refusal.
func refusedOpcodes() map[string][]string {
	byReason := map[string][]string{}
	for _, op := range slices.Concat(isa.GFX1030.Opcodes(), isa.GFX1013.Opcodes()) {
		if support := lift.SupportOf(op); support.Level == lift.Refused && !slices.Contains(byReason[support.Note], op.String()) {
			byReason[support.Note] = append(byReason[support.Note], op.String())
		}
	}
	return byReason
}
