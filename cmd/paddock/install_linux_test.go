package main

import (
	"testing"

	"github.com/paddock-run/paddock/internal/testenv"
)

// A tool whose cache has no overlay gets a home of its own, which it would install into. Here only cargo's can have one.
func TestToolsInstallIntoTheBinFolderThatIsAllowed(t *testing.T) {
	testenv.Need(t, "go", "cargo", "cc")
	onEach(t, []testenv.Machine{full, noNamespaces}, func(_ *testing.T, s site) {
		s.bare(`mkdir -p ~/go/bin ~/.cargo/bin src; printf 'module gotool\n' > go.mod; printf 'package main\nfunc main() {}\n' > main.go
			printf '[package]\nname = "rusttool"\nversion = "0.1.0"\n' > Cargo.toml; echo 'fn main() {}' > src/main.rs`)
		s.expect("", "--write=~/go/bin", "go install .")
		s.expect("", "--write=~/.cargo/bin", "cargo install --quiet --no-track --path .")
		s.bare("~/go/bin/gotool; ~/.cargo/bin/rusttool")
	})
}
