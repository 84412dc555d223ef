// Amd64 generates procid_amd64.s and internal/users/plain_amd64.s. Run it with go
// generate in the repository's root.
package main

import (
	"go/build/constraint"
	"log"
	"os"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

// Registers are fixed, because avo's allocator does not know that R14 is g, or
// that a plugin's reference to a global clobbers R15.
var (
	// Go code keeps g in R14 and calls assembly with it in place. ABI0 does not
	// promise that, so linksAgree compares it with the g in TLS.
	g       = reg.R14
	counter = reg.RAX
	delta   = reg.RBX
	top     = reg.RDX
	m       = reg.RCX
	p       = reg.RSI
	id      = reg.RDI
)

var asm *build.Context // of the file that is being generated

const slow = operand.LabelRef("slow")

func main() {
	generate("../procid_asm.go", "../procid_amd64.s", add, procID, linksAgree)
	generate("../internal/users/plain.go", "../internal/users/plain_amd64.s", addUser)
}

func generate(declarations, name string, functions ...func()) {
	asm = build.NewContext()
	for _, emit := range functions {
		emit()
	}
	err := write(declarations, name)
	if err != nil {
		log.Fatal(err)
	}
}

func add() {
	begin("add", "func(c *struct{}, n int64)")
	raw("PCALIGN", text("$64")) // the fast path fits in one line of code
	asm.Load(asm.Param("c"), counter)
	asm.MOVQ(field(counter, "Int64_top"), top)
	asm.TESTQ(top, top)
	asm.JZ(slow)
	loadID()

	asm.Comment("The scheduler asks for a stop by raising the stack guard.")
	asm.CMPQ(reg.RSP, field(g, "const_gStackguard0"))
	asm.JLS(slow)
	asm.CMPL(id.As32(), field(top, "const_columnRows"))
	asm.JCC(slow)

	asm.Comment("Only this P writes the cell, so the add needs no LOCK.")
	asm.Load(asm.Param("n"), delta)
	raw("SHLQ", text("$const_rowShift"), id)
	asm.ADDQ(delta, field(top, "const_rowBytes").Idx(id, 1))
	asm.RET()
	slowPath("·addGeneric(SB)")
}

// addUser is package users's add. That package's documentation has the protocol.
func addUser() {
	const (
		refused = operand.LabelRef("refused")
		closed  = operand.LabelRef("closed")
		locked  = operand.LabelRef("locked")
	)
	cells, column, own := counter, top, id
	begin("add", "func(c *struct{}, n int64) bool")
	raw("PCALIGN", text("$64"))
	asm.Load(asm.Param("c"), cells)
	asm.MOVQ(field(cells, "Cells_open"), column)
	asm.TESTQ(column, column)
	asm.JZ(refused)

	asm.CMPB(field(column, "header_isForAssembly"), operand.U8(0))
	asm.JEQ(slow)
	loadID()
	asm.CMPL(id.As32(), field(column, "const_columnRows"))
	asm.JCC(refused)
	raw("SHLQ", text("$const_rowShift"), id)
	asm.LEAQ(field(column, "const_rowBytes").Idx(id, 1), own)
	asm.Load(asm.Param("n"), delta)
	raw("CMPB", field(column, "header_mode"), text("$const_Plain"))
	asm.JNE(locked)

	asm.Comment("No fence follows this store. Close's barrier stands in for one.")
	asm.MOVL(operand.U32(1), field(own, "userCell_busy"))
	asm.CMPQ(column, field(cells, "Cells_open"))
	asm.JNE(closed)
	asm.ADDQ(delta, field(own, "userCell_count"))
	asm.MOVL(operand.U32(0), field(own, "userCell_busy"))
	raw("MOVB", operand.U8(1), text("ret+16(FP)"))
	asm.RET()

	asm.Label(string(closed))
	asm.MOVL(operand.U32(0), field(own, "userCell_busy"))
	asm.Label(string(refused))
	raw("MOVB", operand.U8(0), text("ret+16(FP)"))
	asm.RET()

	asm.Label(string(locked))
	raw("LOCK")
	asm.XADDQ(delta, field(own, "userCell_count"))
	raw("MOVQ", text("$const_sealedBelow"), m)
	asm.CMPQ(delta, m)
	raw("SETGT", text("ret+16(FP)"))
	asm.RET()
	slowPath("·addGeneric(SB)")
}

func procID() {
	begin("procID", "func() int")
	asm.CMPB(operand.NewDataAddr(operand.Symbol{Name: "·useAsm"}, 0), operand.U8(0))
	asm.JEQ(slow)
	loadID()
	asm.Store(id, asm.ReturnIndex(0))
	asm.RET()
	slowPath("·procIDGeneric(SB)")
}

func linksAgree() {
	const done = operand.LabelRef("done")
	begin("linksAgree", "func() bool")
	raw("MOVQ", text("(TLS)"), reg.RAX)
	asm.CMPQ(reg.RAX, g)
	asm.JNE(done)
	loadM()
	asm.CMPQ(g, field(m, "const_mCurg"))
	asm.JNE(done)
	loadP()
	asm.CMPQ(m, field(p, "const_pM"))

	asm.Label(string(done))
	asm.SETEQ(reg.AL)
	asm.Store(reg.AL, asm.ReturnIndex(0))
	asm.RET()
}

func loadM() { asm.MOVQ(field(g, "const_gM"), m) }
func loadP() { asm.MOVQ(field(m, "const_mP"), p) }

func loadID() {
	loadM()
	loadP()
	asm.MOVL(field(p, "const_pID"), id.As32())
}

// begin opens a frameless function that the runtime will not preempt, so that
// it keeps its P from its first instruction to its last.
func begin(name, signature string) {
	asm.Function(name)
	asm.Attributes(attr.NOSPLIT | attr.NOFRAME)
	asm.SignatureExpr(signature)
	raw("PCDATA", text("$PCDATA_UnsafePoint"), text("$-2"))
}

// slowPath ends a function with a tail call to Go, which finds the arguments
// where the caller put them.
func slowPath(symbol text) {
	asm.Label(string(slow))
	raw("JMP", symbol)
}

// text is an operand that avo has no type for. A label is printed verbatim.
type text = operand.LabelRef

// field addresses memory at an offset that go_asm.h names.
func field(base reg.Register, offset string) operand.Mem {
	return operand.Mem{Base: base, Symbol: operand.Symbol{Name: offset}}
}

// raw emits an instruction that avo's typed builders cannot.
func raw(opcode string, operands ...operand.Op) {
	asm.Instruction(&ir.Instruction{Opcode: opcode, Operands: operands, IsTerminal: opcode == "JMP"})
}

func write(declarations, name string) error {
	if err := copyConstraint(declarations); err != nil {
		return err
	}
	file, err := asm.Result()
	if err != nil {
		return err
	}
	if err := pass.Compile.Execute(file); err != nil {
		return err
	}
	file.Includes = append(file.Includes, "funcdata.h", "go_asm.h")
	source, err := printer.NewGoAsm(printer.Config{Name: "gen/amd64"}).Print(file)
	if err != nil {
		return err
	}
	return os.WriteFile(name, source, 0o644)
}

// copyConstraint builds the assembly exactly when its declarations are built.
func copyConstraint(declarations string) error {
	source, err := os.ReadFile(declarations)
	if err != nil {
		return err
	}
	firstLine, _, _ := strings.Cut(string(source), "\n")
	expr, err := constraint.Parse(firstLine)
	if err != nil {
		return err
	}
	lines, err := constraint.PlusBuildLines(expr) // the syntax that avo takes
	for _, line := range lines {
		asm.ConstraintExpr(strings.TrimPrefix(line, "// +build "))
	}
	return err
}
