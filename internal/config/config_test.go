package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/paddock-run/paddock/internal/testenv"

	"github.com/paddock-run/paddock/policy"
)

const sample = `# every key
mode = "read-only"
shell = "sh"
timeout = "10m"
network = "private"
write = ["~/data/", "build"]
read = ["~"]
hide = [".env"]
env = ["TOKEN", """NOTE=two
lines"""]
allow_hosts = ["*.example.org"]
allow_ports = [5_432]
publish = [3000]
max_procs = 1_000
max_memory = "2GiB"

[record]
max_age = "7d"
max_size = "500MB"
`

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newHome makes a home folder and returns its real path.
func newHome(t testing.TB) string {
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	return home
}

func write(t testing.TB, text string) string {
	path := filepath.Join(t.TempDir(), "config.toml")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func load(t testing.TB, text string) *File {
	t.Helper()
	file, err := Load(write(t, text))
	must(t, err)
	return file
}

func same[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestEveryKeyHoweverSaved(t *testing.T) {
	home := newHome(t)
	for _, text := range []string{sample, "\ufeff" + sample, strings.ReplaceAll(sample, "\n", "\r\n")} {
		file := load(t, text)
		same(t, file.Record(), Record{7 * 24 * time.Hour, 500e6})
		for _, workspace := range []string{filepath.Join(home, "a"), filepath.Join(home, "b")} {
			same(t, file.For(workspace), Settings{Shell: "sh", Timeout: 10 * time.Minute, Policy: policy.Policy{
				Mode: policy.ReadOnly, Network: policy.PrivateNetwork,
				Write: []string{filepath.Join(home, "data"), filepath.Join(workspace, "build")},
				Read:  []string{home}, Hide: []string{filepath.Join(workspace, ".env")},
				Env:        []string{"TOKEN", "NOTE=two\nlines"},
				AllowHosts: []string{"*.example.org"}, AllowPorts: []int{5432}, Publish: []int{3000},
				MaxProcs: 1000, MaxMemory: 2 << 30,
			}})
		}
	}
}

func TestMissingFileIsEmptyButAnUnreadableOneIsNot(t *testing.T) {
	dir := t.TempDir()
	for _, path := range []string{filepath.Join(dir, "none"), filepath.Join(write(t, ""), "none")} {
		file, err := Load(path)
		must(t, err)
		same(t, file.For(dir), Settings{})
		same(t, file.Record(), Record{})
	}
	if _, err := Load(dir); err == nil {
		t.Error("a folder passed for a configuration")
	}
}

func TestMistakesNameFileAndLine(t *testing.T) {
	newHome(t)
	const elsewhere = "[workspace.'~/elsewhere']\n"
	for text, want := range map[string]string{
		"\nallow_host = []":                           `line 2: unknown key "allow_host": did you mean "allow_hosts"?`,
		"MODE = 'read-only'":                          `line 1: unknown key "MODE": did you mean "mode"?`,
		"[recrod]":                                    `line 1: unknown key "recrod": did you mean "record"?`,
		"[record]\ncolour = 1":                        `line 2: unknown key "colour": the keys here are max_age, max_size`,
		"[record]\nhide = []":                         `line 2: key "hide" belongs above`,
		"max_age = '1d'":                              `line 1: key "max_age" belongs under [record]`,
		"\nrecord = {max_age = '1d', maxsize = ''}":   `line 2: unknown key "maxsize"`,
		elsewhere + "hid = []":                        `line 2: unknown key "hid"`,
		elsewhere + "mode = 'readonly'":               `line 2: mode: unknown mode "readonly"`,
		elsewhere + "hide = []\nhide = []":            `line 3: `,
		elsewhere + elsewhere:                         `line 2: `,
		"[workspace]\nmode = 'read-only'":             `line 2: workspace "mode" is not a full path`,
		"workspace = '~/a'":                           `line 1: "workspace" is a section`,
		"[[workspace.'~/a']]":                         `line 1: a section's name takes single brackets`,
		"[env]\nA = 'b'":                              `line 1: env is a value`,
		"mode.x = 1":                                  `line 1: mode is a value`,
		"\n\nmode = read-only":                        `line 3: `,
		"\nmode =\u00a0'read-only'":                   `line 2: unexpected character U+00A0`,
		"mode = ''":                                   `line 1: mode: the value is empty`,
		"network = true":                              `line 1: network: write text in quotes`,
		"shell = 'fish'":                              `line 1: shell: unknown shell`,
		"timeout = 30":                                `line 1: timeout: write text in quotes, such as "10m"`,
		"timeout = '30'":                              `line 1: timeout: duration "30" has no unit`,
		"record.max_size = '0'":                       `line 1: max_size: the value is zero`,
		"hide = '.env'":                               `line 1: hide: write a list`,
		"\nhide = [['.env']]":                         `line 2: hide: write text`,
		"hide = [\n'a',\n'$HOME/b']":                  `line 3: hide: path "$HOME/b" cannot be expanded`,
		"hide = ['~me/b']":                            `line 1: hide: path "~me/b" cannot be expanded`,
		"hide = ['*.pem']":                            `line 1: hide: path "*.pem" is a pattern`,
		"hide = ['/home/$USER/notes']":                `line 1: hide: path "/home/$USER/notes" has a variable or a pattern`,
		"hide = ['~/{notes,mail}']":                   `line 1: hide: path "~/{notes,mail}" has a variable or a pattern`,
		"hide = ['key?.pem']":                         `line 1: hide: path "key?.pem" has a variable or a pattern`,
		"hide = ['.env ']":                            `line 1: hide: path ".env " starts or ends with a space`,
		`hide = ["C:\temp"]`:                          `line 1: hide: path "C:\temp" has a control character`,
		"env = [\n'=x']":                              `line 2: env: bad environment variable`,
		"allow_hosts = [\n'a.org',\n'https://b.org']": `line 3: allow_hosts: bad host`,
		"allow_ports = [\n80,\n65536]":                `line 3: allow_ports: bad port`,
		"max_procs = 0":                               `line 1: max_procs: bad number of processes`,
		"max_procs = -1":                              `line 1: max_procs: bad number of processes`,
		"max_procs = '50'":                            `line 1: max_procs: write a number without quotes`,
		"max_procs = 5_000_000":                       `line 1: max_procs: bad limit`,
		"max_memory = 512":                            `line 1: max_memory: write text in quotes`,
		"max_memory = '512'":                          `line 1: max_memory: size "512" has no unit`,
		"max_memory = '0'":                            `line 1: max_memory: size "0" is zero`,
		"max_memory = '2kB'":                          `line 1: max_memory: bad limit`,
		"max_procs = 9\nmode = 'danger-full-access'":  `line 2: mode: danger-full-access confines nothing`,
		"publish = ['80']":                            `line 1: publish: write a port as a number`,
		"publish = [80]\nallow_ports = [80]":          `line 2: allow_ports: port 80 cannot be both`,
		"\xff\xfem\x00o\x00":                          "the file is in UTF-16",
		"\x00m\x00o":                                  "the file is in UTF-16",
		strings.Repeat("\n", maxFileBytes+1):          "the file is larger than 1 MiB",
	} {
		path := write(t, text)
		if _, err := Load(path); err == nil || !strings.HasPrefix(err.Error(), path+": "+want) {
			t.Errorf("%.60q fails with %v, want %s", text, err, want)
		}
	}
}

func TestFlagsWinAndListsAddUp(t *testing.T) {
	file := Settings{Shell: "sh", Timeout: time.Hour, Policy: policy.Policy{
		Mode: policy.ReadOnly, Network: policy.HostNetwork, Env: []string{"A=file"}, Publish: []int{80},
	}}
	flags := Settings{Timeout: time.Second, Policy: policy.Policy{
		Mode: policy.WorkspaceWrite, Workspace: "here", Env: []string{"A=flag"}, Publish: []int{81, 80},
	}}
	same(t, file.With(flags), Settings{Shell: "sh", Timeout: time.Second, Policy: policy.Policy{
		Mode: policy.WorkspaceWrite, Workspace: "here", Network: policy.HostNetwork, Env: []string{"A=file", "A=flag"}, Publish: []int{80, 81},
	}})
}

func TestNoMisspeltKeyIsIgnored(t *testing.T) {
	testenv.Check(t, func(t *rapid.T) {
		key := rapid.SampledFrom(namesOf(settingKeys(&Settings{}))).Draw(t, "key")
		i := rapid.IntRange(0, len(key)-1).Draw(t, "position")
		typo := key[:i] + rapid.StringMatching(`[A-Z0-9-]?`).Draw(t, "letter") + key[i+1:]
		header := rapid.SampledFrom([]string{"", "[record]", "[workspace.'" + os.TempDir() + "']"}).Draw(t, "header")
		blanks := rapid.IntRange(1, 9).Draw(t, "blanks")
		_, err := parse("file", []byte(header+strings.Repeat("\n", blanks)+typo+" = []"))
		if want := fmt.Sprintf("line %d: unknown key %q", blanks+1, typo); err == nil || !strings.Contains(err.Error(), want) {
			t.Fatalf("fails with %v, want %s", err, want)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add("workspace = {'/a' = {hide = ['b', [1]]}}\n[[record.x]]")
	f.Fuzz(func(t *testing.T, text string) {
		file, err := parse("file", []byte(text))
		if err == nil {
			must(t, file.defaults.Policy.Validate())
		} else if !strings.HasPrefix(err.Error(), "file: line ") {
			t.Fatalf("the error names no line: %v", err)
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	home := newHome(b)
	for name, path := range map[string]string{
		"missing": filepath.Join(home, "none"),
		"sample":  write(b, sample+"[workspace.'~']\nshell = 'bash'"),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				file, err := Load(path)
				must(b, err)
				file.For(home)
			}
		})
	}
}
