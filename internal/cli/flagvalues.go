package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/paddock-run/paddock/internal/config"
	"github.com/paddock-run/paddock/internal/units"
)

// oneValue is a flag that parse reads. It keeps its text, so that "mcp --print-config" can repeat it.
type oneValue[T any] struct {
	into  *T
	parse func(string) (T, error)
	text  string
}

func parsedValue[T any](into *T, parse func(string) (T, error)) pflag.Value {
	return &oneValue[T]{into: into, parse: parse}
}

// durationValue takes what the configuration takes, days included.
func durationValue(into *time.Duration) pflag.Value { return parsedValue(into, units.ParseAge) }

func (v *oneValue[T]) Type() string   { return "string" }
func (v *oneValue[T]) String() string { return v.text }

func (v *oneValue[T]) Set(text string) (err error) {
	v.text = text
	*v.into, err = v.parse(text)
	return err
}

// listValue is a flag that can be repeated.
type listValue struct {
	into  *[]string
	parse func(string) (string, error)
}

func (v listValue) Type() string       { return "stringArray" }
func (v listValue) String() string     { return strings.Join(*v.into, ",") }
func (v listValue) GetSlice() []string { return *v.into }

func (v listValue) Set(text string) error {
	item, err := v.parse(text)
	*v.into = append(*v.into, item)
	return err
}

// notEmpty keeps a script's unset variable from selecting the default.
func notEmpty(text string) (string, error) {
	if text == "" {
		return "", errors.New("the value is empty: leave the flag out for the default")
	}
	return text, nil
}

var errCommas = errors.New("commas do not separate these: repeat the flag for each")

// flagPath reads a path as the configuration does, since no shell expands it in --hide=~/x, in cmd, or in an MCP
// client's settings. What would name nothing is refused: --hide would take it in silence.
func flagPath(text string) (string, error) {
	atHome := strings.HasPrefix(filepath.ToSlash(text)+"/", "~/")
	if exists(text) && atHome {
		return "", fmt.Errorf("this folder has such a path too: write ./%s for that, or a full path", text)
	} else if exists(text) {
		return text, nil
	}
	expanded, err := config.ExpandPath(text)
	if err != nil {
		return "", err
	} else if !atHome {
		expanded = text // not cleaned, which would change where link/.. leads
	}
	if parts := strings.Split(expanded, ","); !exists(expanded) && slices.ContainsFunc(parts, exists) {
		return "", errCommas
	}
	return expanded, nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func flagVariable(text string) (string, error) {
	if name, _, _ := strings.Cut(text, "="); strings.Contains(name, ",") {
		return "", errCommas
	}
	return text, nil
}

// plainly rewords the errors of pflag's numbers, which speak of Go's functions.
func plainly(err error) error {
	invalid, isFlag := errors.AsType[*pflag.InvalidValueError](err)
	if !isFlag || !errors.Is(invalid, strconv.ErrSyntax) {
		return err
	}
	flag, want := invalid.GetFlag(), "a whole number, in digits alone"
	switch flag.Value.Type() {
	case "float64":
		want = "a number of dollars, such as 0.5"
	case "bool":
		want = "true or false"
	}
	return fmt.Errorf("invalid argument %q for \"--%s\" flag: write %s", invalid.GetValue(), flag.Name, want)
}
