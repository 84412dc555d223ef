// Package overlay lets tests and benchmarks build with edited sources, so that
// the product needs no switches for them.
package overlay

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// An Edit replaces the first Old in a File with New.
type Edit struct{ File, Old, New string }

// Flag writes edited copies to dir, and returns the flag that makes the go
// command use them. It is an error for an edit not to apply.
func Flag(dir string, edits ...Edit) (string, error) {
	copies := map[string]string{}
	for i, edit := range edits {
		original, err := filepath.Abs(edit.File)
		if err != nil {
			return "", err
		}
		latest := original
		if copied, ok := copies[original]; ok {
			latest = copied
		}
		source, err := os.ReadFile(latest)
		if err != nil {
			return "", err
		}
		before, after, found := strings.Cut(string(source), edit.Old)
		if !found {
			return "", fmt.Errorf("%s has no %q", edit.File, edit.Old)
		}
		copies[original] = filepath.Join(dir, fmt.Sprint(i, filepath.Base(original)))
		err = os.WriteFile(copies[original], []byte(before+edit.New+after), 0o644)
		if err != nil {
			return "", err
		}
	}
	config, err := json.Marshal(map[string]map[string]string{"Replace": copies})
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "overlay.json")
	return "-overlay=" + path, os.WriteFile(path, config, 0o644)
}
