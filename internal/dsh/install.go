package dsh

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	packageName = "dsh-paddock"
	receiptName = "paddock.json"
)

//go:embed plugin/*.js plugin/package.json plugin/cordis.patch.yml
var plugin embed.FS

// receipt lies among the plugin's files. It tells the plugin where paddock is, and Uninstall what was there before.
type receipt struct {
	Program string `json:"program"`
	// Before and After are the manifest around the last edit. Before is nil if there was none.
	Before []byte `json:"before"`
	After  []byte `json:"after"`
	// Folders is how many of the folders above the plugin's were made for it.
	Folders int `json:"folders"`
}

// Profile is one of dsh's profiles.
type Profile struct{ Name, Dir string }

// FindProfile returns the profile of that name in a home, as for [findHome]. It need not exist.
func FindProfile(home, name string) (Profile, error) {
	if strings.ContainsAny(name, `/\`) || slices.Contains([]string{"", ".", "..", "node_modules"}, name) {
		return Profile{}, fmt.Errorf("bad profile name %q: use one such as web or headless", name)
	}
	home, err := findHome(home)
	return Profile{name, filepath.Join(home, "profiles", name)}, err
}

func (p Profile) manifestPath() string { return filepath.Join(p.Dir, "package.json") }
func (p Profile) pluginDir() string    { return filepath.Join(p.Dir, "node_modules", packageName) }

// Outcome is what an installation did.
type Outcome struct {
	Changed bool
	// Warning names something that will keep dsh from starting.
	Warning string
}

// Install adds the plugin to the profile, or brings it up to date. The plugin will run program.
func (p Profile) Install(program string) (outcome Outcome, err error) {
	before, err := readIfThere(p.manifestPath(), maxManifestBytes)
	if err != nil {
		return outcome, err
	}
	text := before
	if before == nil {
		if text, err = p.newManifest(); err != nil {
			return outcome, err
		}
	}
	after, err := p.edit(text, (*manifest).add)
	if err != nil {
		return outcome, err
	}
	if bytes.HasPrefix(after, []byte(byteOrderMark)) {
		outcome.Warning = p.manifestPath() + " starts with a byte-order mark, which dsh 0.1 cannot read: save it without one"
	}
	r, err := p.readReceipt()
	if err != nil {
		return outcome, err
	}
	if r == nil {
		r = &receipt{Folders: countMissing(filepath.Dir(p.pluginDir()))}
	}
	if r.Program = program; !bytes.Equal(before, after) {
		r.Before, r.After = before, after
	}
	// The files come first: dsh does not start if a listed bundle has none.
	if outcome.Changed, err = p.writePlugin(r); err != nil {
		return outcome, err
	}
	changed, err := replaceFile(p.manifestPath(), after)
	outcome.Changed = outcome.Changed || changed
	return outcome, err
}

// Uninstall takes the plugin out. A manifest that nobody has changed since gets its old bytes back.
func (p Profile) Uninstall() (changed bool, err error) {
	r, err := p.readReceipt()
	if err != nil {
		return false, err
	}
	text, err := readIfThere(p.manifestPath(), maxManifestBytes)
	if err == nil && text != nil {
		changed, err = p.restoreManifest(text, r)
	}
	if err != nil || r == nil {
		return changed, err
	}
	if err := os.RemoveAll(p.pluginDir()); err != nil {
		return changed, err
	}
	for dir := p.pluginDir(); r.Folders > 0; r.Folders-- {
		if dir = filepath.Dir(dir); os.Remove(dir) != nil { // it holds something else by now
			break
		}
	}
	return true, nil
}

func (p Profile) restoreManifest(text []byte, r *receipt) (changed bool, err error) {
	if r != nil && bytes.Equal(text, r.After) {
		if text = r.Before; text == nil {
			return true, os.Remove(p.manifestPath())
		}
	}
	if text, err = p.edit(text, (*manifest).remove); err != nil {
		return false, err
	}
	return replaceFile(p.manifestPath(), text)
}

func (p Profile) edit(text []byte, change func(*manifest) error) ([]byte, error) {
	m, err := parseManifest(text)
	if err == nil {
		err = change(m)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w\nnothing was changed", p.manifestPath(), err)
	}
	return m.bytes(), nil
}

// newManifest returns what dsh would write on the profile's first use.
func (p Profile) newManifest() ([]byte, error) {
	app, ok := map[string]string{"web": "dsh-web-app", "headless": "dsh-headless"}[p.Name]
	if !ok {
		return nil, fmt.Errorf("dsh has no profile %q: %s does not exist, and only web and headless can be made here", p.Name, p.manifestPath())
	}
	return fmt.Appendf(nil, `{
  "name": "dsh-profile-%s",
  "private": true,
  "dependencies": {},
  "dsh": {
    "profile": {
      "bundles": [
        "@deepseek-ai/dsh-base",
        "@deepseek-ai/%s"
      ]
    }
  }
}
`, p.Name, app), nil
}

// readReceipt returns nil if the plugin is not there.
func (p Profile) readReceipt() (*receipt, error) {
	path := filepath.Join(p.pluginDir(), receiptName)
	text, err := readIfThere(path, maxReceiptBytes)
	if err != nil {
		return nil, err
	}
	if text == nil {
		if entries, _ := os.ReadDir(p.pluginDir()); len(entries) > 0 {
			return nil, fmt.Errorf("%s holds files that paddock did not put there: move it away first", p.pluginDir())
		}
		return nil, nil
	}
	r := &receipt{}
	if err := json.Unmarshal(text, r); err != nil {
		return nil, fmt.Errorf("%s is damaged: remove its folder and try again (%w)", path, err)
	}
	return r, nil
}

func (p Profile) writePlugin(r *receipt) (changed bool, err error) {
	if err := os.MkdirAll(p.pluginDir(), 0o755); err != nil {
		return false, err
	}
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return false, err
	}
	if changed, err = replaceFile(filepath.Join(p.pluginDir(), receiptName), append(text, '\n')); err != nil {
		return false, err
	}
	err = fs.WalkDir(plugin, "plugin", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := plugin.ReadFile(path)
		if err != nil {
			return err
		}
		written, err := replaceFile(filepath.Join(p.pluginDir(), entry.Name()), text)
		changed = changed || written
		return err
	})
	return changed, err
}

func countMissing(dir string) (count int) {
	for ; filepath.Dir(dir) != dir; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		count++
	}
	return count
}
