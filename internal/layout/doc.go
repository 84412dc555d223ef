// Package layout holds the offsets of the runtime's fields that the assembly
// reads, one file for each Go release and group of targets. The command
// gen/admit writes them from DWARF, and TestOffsetsMatchDWARF checks them.
package layout
