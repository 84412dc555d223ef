// Package probe reads the runtime's layout from the DWARF of a program that it
// builds. Only tests and gen/admit import it.
package probe

import (
	"debug/dwarf"
	"debug/elf"
	"debug/macho"
	"debug/pe"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

// A Target is a platform that the assembly tier covers.
type Target struct{ OS, Arch string }

// Targets lists them all.
var Targets = []Target{
	{"linux", "amd64"}, {"linux", "arm64"},
	{"darwin", "amd64"}, {"darwin", "arm64"},
	{"windows", "amd64"}, {"windows", "arm64"},
}

// A Field is a field of the runtime that the assembly reads.
type Field struct {
	Const string // the constant in package layout that holds its offset
	Name  string // its name in DWARF
	Size  int64  // the bytes that the assembly loads
}

// Fields lists them all.
var Fields = []Field{
	{"GStackguard0", "runtime.g.stackguard0", 8},
	{"GM", "runtime.g.m", 8},
	{"MCurg", "runtime.m.curg", 8},
	{"MP", "runtime.m.p", 8},
	{"PID", "runtime.p.id", 4},
	{"PM", "runtime.p.m", 8},
}

// A Program is what DWARF says of a binary.
type Program struct {
	Offsets   map[string]int64 // of each of Fields, by Name
	Constants map[string]int64 // of every package, by qualified name
}

// Build builds source, the text of a main package, as part of the module in
// the working directory, and reads the result. The toolchain is a value for
// GOTOOLCHAIN.
func Build(source, toolchain string, target Target) (*Program, error) {
	dir, err := os.MkdirTemp("", "probe")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)

	main, binary := filepath.Join(dir, "main.go"), filepath.Join(dir, "main.bin")
	err = os.WriteFile(main, []byte(source), 0o600)
	if err != nil {
		return nil, err
	}
	build := exec.Command("go", "build", "-o", binary, main)
	build.Env = append(os.Environ(), "GOTOOLCHAIN="+toolchain, "GOOS="+target.OS, "GOARCH="+target.Arch, "CGO_ENABLED=0")
	output, err := build.CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("building with %s for %v: %w\n%s", toolchain, target, err, output)
	}
	data, err := openDWARF(binary, target.OS)
	if err != nil {
		return nil, err
	}
	return read(data)
}

func openDWARF(path, goos string) (*dwarf.Data, error) {
	switch goos {
	case "darwin":
		return loadDWARF(macho.Open(path))
	case "windows":
		return loadDWARF(pe.Open(path))
	}
	return loadDWARF(elf.Open(path))
}

type objectFile interface {
	io.Closer
	DWARF() (*dwarf.Data, error)
}

func loadDWARF(file objectFile, err error) (*dwarf.Data, error) {
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.DWARF()
}

func read(data *dwarf.Data) (*Program, error) {
	program := &Program{Offsets: map[string]int64{}, Constants: map[string]int64{}}
	members := map[string]*dwarf.StructField{}
	entries := data.Reader()
	for {
		entry, err := entries.Next()
		if err != nil {
			return nil, err
		}
		if entry == nil {
			break
		}
		name, _ := entry.Val(dwarf.AttrName).(string)
		switch {
		case entry.Tag == dwarf.TagConstant:
			program.Constants[name], _ = entry.Val(dwarf.AttrConstValue).(int64)
		case entry.Tag == dwarf.TagStructType && (name == "runtime.g" || name == "runtime.m" || name == "runtime.p"):
			structure, err := data.Type(entry.Offset)
			if err != nil {
				return nil, err
			}
			for _, member := range structure.(*dwarf.StructType).Field {
				members[name+"."+member.Name] = member
			}
		}
	}
	for _, field := range Fields {
		member := members[field.Name]
		if member == nil || member.Type.Size() != field.Size {
			return nil, fmt.Errorf("the runtime has no %d-byte field %s", field.Size, field.Name)
		}
		program.Offsets[field.Name] = member.ByteOffset
	}
	return program, nil
}
