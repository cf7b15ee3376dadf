package main

import (
	"fmt"
	"go/token"
	"log"
	"slices"
	"strings"
)

// level is the table that holds a command, which follows from the handle that
// it takes first.
func level(c *command) string {
	switch c.Params[0].Type {
	case "VkInstance", "VkPhysicalDevice":
		return "InstanceCommands"
	case "VkDevice", "VkQueue", "VkCommandBuffer":
		if c.Proto.Name == "vkGetDeviceProcAddr" {
			return "InstanceCommands"
		}
		return "DeviceCommands"
	}
	return "GlobalCommands"
}

func writeCommands(r *registry, types *typeWriter) string {
	tables := map[string][]*command{}
	for _, name := range wantedCommands {
		i := slices.IndexFunc(r.Commands, func(c *command) bool { return c.Proto.Name == name })
		if i < 0 {
			log.Fatalf("the registry has no command %s", name)
		}
		c := r.Commands[i]
		tables[level(c)] = append(tables[level(c)], c)
	}
	var b strings.Builder
	for _, table := range []string{"GlobalCommands", "InstanceCommands", "DeviceCommands"} {
		fmt.Fprintf(&b, "type %s struct {\n", table)
		for _, c := range tables[table] {
			fmt.Fprintf(&b, "%s uintptr\n", c.Proto.Name)
		}
		fmt.Fprintf(&b, "}\n\nfunc (c *%s) load(find func(name string) uintptr) {\n", table)
		for _, c := range tables[table] {
			fmt.Fprintf(&b, "c.%s = find(%[1]q)\n", c.Proto.Name)
		}
		b.WriteString("}\n\n")
		for _, c := range tables[table] {
			writeCommand(&b, table, c, types)
		}
	}
	return b.String()
}

func writeCommand(b *strings.Builder, table string, c *command, types *typeWriter) {
	name := c.Proto.Name
	var params []string
	args := []string{"c." + name}
	wasNarrow := false
	for i, p := range c.Params {
		t := types.goType(p)
		if token.IsKeyword(p.Name) {
			p.Name += "_"
		}
		if t[0] == '[' {
			t = "*" + t
		}
		pointer := t[0] == '*' || t == "unsafe.Pointer"
		narrow := !pointer && t != "uint64" && t != "uintptr" && types.defs[p.Type].Category != "handle"
		switch {
		case t == "float32":
			log.Fatalf("%s: SyscallN cannot pass the float %s", name, p.Name)
		case i > 8 && narrow && wasNarrow:
			log.Fatalf("%s: Apple's arm64 packs %s on the stack, and SyscallN does not", name, p.Name)
		case t[0] == '*':
			args = append(args, "uintptr(unsafe.Pointer("+p.Name+"))")
		case t == "uintptr":
			args = append(args, p.Name)
		default:
			args = append(args, "uintptr("+p.Name+")")
		}
		params, wasNarrow = append(params, p.Name+" "+t), narrow
	}
	fmt.Fprintf(b, "func (c *%s) %s(%s) ", table, name[2:], strings.Join(params, ", "))
	caller := "call("
	switch name {
	case "vkCreateInstance", "vkDestroyInstance", "vkCreateDevice", "vkDestroyDevice":
		caller = "callAlone("
	}
	call := caller + strings.Join(args, ", ") + ")"
	if c.Proto.Type == "void" {
		fmt.Fprintf(b, "{\n%s\n}\n\n", call)
	} else if result := types.need(c.Proto.Type); result == "Result" {
		fmt.Fprintf(b, "error {\nr := %s\nreturn check(%q, Result(r))\n}\n\n", call, name)
	} else {
		fmt.Fprintf(b, "%s {\nr := %s\nreturn %[1]s(r)\n}\n\n", result, call)
	}
}
