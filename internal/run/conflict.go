package run

import (
	"fmt"

	"github.com/paddock-run/paddock/internal/printable"
)

// ConflictAdvice says what to do about work that does not apply.
func ConflictAdvice(w *Work) string {
	const undo = "undo your side and apply again"
	if len(w.AutoRunFiles()) > 0 {
		return undo // git would not hold them back
	}
	// Git skips, in silence, what a patch has outside the current folder.
	return fmt.Sprintf("%s, or take what fits with:\npaddock diff %s | git -C %s apply --reject", undo, w.ID, printable.Word(w.Workspace))
}
