package checkout

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"

	"github.com/paddock-run/paddock/internal/atomicfile"
	"github.com/paddock-run/paddock/internal/git"
)

// State says what has become of a run's work.
type State string

// The states. None is that of a run that had no checkout, or changed nothing in it.
const (
	None      State = "none"
	Running   State = "running"
	Pending   State = "pending"
	Applied   State = "applied"
	Discarded State = "discarded"
)

// record is what is known of a checkout. Its state stays Running if paddock is killed.
type record struct {
	State     State
	Workspace text
	// TopName is the name of the work tree's root, and Prefix the way from there to the workspace: empty, or ending in a slash.
	TopName, Prefix text
	Hash            git.HashSize
	Git             text
	// Reads are all the borrowed object folders, and Borrow those in the format of Hash.
	Reads, Borrow []text

	Changes []change
	LeftOut []leftOut
	// LastApply is the staging folder of the latest apply. Saving it is what makes that apply count.
	LastApply string

	// warnings are for the run that made the copy, and are not saved.
	warnings []string
}

// version is one side of a change. The zero version is no file.
type version struct {
	Mode git.Mode
	ID   git.ID
}

func (v version) exists() bool { return v.Mode != 0 }

// change is a file that differs. Its paths are relative to the workspace, with slashes.
type change struct {
	Path text
	// From is the old path of a renamed file.
	From           text `json:",omitempty"`
	Old, New       version
	Added, Removed int
	Binary         bool `json:",omitempty"`
	// Held is true if the sandbox took it for an auto-run file.
	Held    bool `json:",omitempty"`
	Applied bool `json:",omitempty"`
}

func (c change) oldPath() string {
	if c.From != "" {
		return string(c.From)
	}
	return string(c.Path)
}

type leftOut struct {
	Path text
	Why  string
	Kept bool
}

func (r *record) isLive() bool { return r.State == Running || r.State == Pending }

// text is a string that JSON keeps whole even if it is not UTF-8, as a file's name may be.
type text string

func (t text) MarshalText() ([]byte, error) {
	quoted := strconv.AppendQuote(nil, string(t))
	return quoted[1 : len(quoted)-1], nil
}

func (t *text) UnmarshalText(quoted []byte) error {
	plain, err := strconv.Unquote(`"` + string(quoted) + `"`)
	*t = text(plain)
	return err
}

func convert[To, From ~string](list []From) []To {
	converted := make([]To, len(list))
	for i, one := range list {
		converted[i] = To(one)
	}
	return converted
}

func (f folder) load() (*record, error) { return readJSON[record](f.path(recordName)) }

// peekState reads only the record's first field, so its cost does not grow with the changes. It is empty if in doubt.
func (f folder) peekState() (state State) {
	file, err := os.Open(f.path(recordName))
	if err != nil {
		return ""
	}
	defer file.Close()
	fields := json.NewDecoder(file)
	_, _ = fields.Token()
	if name, _ := fields.Token(); name == "State" {
		_ = fields.Decode(&state)
	}
	return state
}

func (f folder) save(r *record) error { return writeJSON(f.path(recordName), r) }

func readJSON[T any](path string) (*T, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	value := new(T)
	if err := json.Unmarshal(content, value); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return value, nil
}

func writeJSON[T any](path string, value *T) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, content)
}
