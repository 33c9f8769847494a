package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// release is set by the linker in a released binary.
var release string

func version() string {
	if info, ok := debug.ReadBuildInfo(); release == "" && ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return strings.TrimPrefix(info.Main.Version, "v")
	}
	return cmp.Or(release, "0.1.0-dev")
}

func versionLine() string {
	return fmt.Sprintf("paddock %s (%s, %s/%s)\n", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

// lastingProgram returns paddock's path, for settings that start it later.
func lastingProgram() (string, error) {
	program, err := os.Executable()
	if regexp.MustCompile(`/go-build(\d+/b\d+/exe|/\w\w/\w+-d)/`).MatchString(filepath.ToSlash(program)) {
		return "", errors.New(`the settings must find this program again, and "go run" does not keep it: use "go install ./cmd/paddock" first`)
	}
	return program, err
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print paddock's version",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Print(versionLine())
			return err
		},
	}
}
