// Package caches is the table of tools' caches: where the user's own lie, and how to point a tool at another.
package caches

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

// Cache is one folder that tools write to outside the project.
type Cache struct {
	// Name is unique, and fit for a file name.
	Name string
	// Path is the user's own. It may be empty, or not exist.
	Path string
	// Variable moves the cache.
	Variable string
}

// Of lists the caches of a user, each after any that it may lie in.
// It reads a tool's settings file only if trusted says that no command can have written it.
func Of(home string, getenv func(string) string, trusted func(path string) bool) []Cache {
	goenv := goSettings(getenv, trusted)
	inHome := func(path string) string {
		if home == "" {
			return ""
		}
		return filepath.Join(home, path)
	}
	gopath := inHome("go")
	if list := filepath.SplitList(goenv("GOPATH")); len(list) > 0 {
		gopath = list[0]
	}
	list := []Cache{
		{"xdg", cmp.Or(getenv("XDG_CACHE_HOME"), inHome(".cache")), "XDG_CACHE_HOME"},
		{"go", filepath.Join(gopath, "pkg"), "GOPATH"}, // not all of GOPATH, whose src holds projects
		{"npm", cmp.Or(getenv("npm_config_cache"), getenv("NPM_CONFIG_CACHE"), inHome(".npm")), "npm_config_cache"},
		{"cargo", cmp.Or(getenv("CARGO_HOME"), inHome(".cargo")), "CARGO_HOME"},
		{"maven", inHome(".m2/repository"), "MAVEN_OPTS"},
		{"gradle", cmp.Or(getenv("GRADLE_USER_HOME"), inHome(".gradle")), "GRADLE_USER_HOME"},
		{"chrome", "", "CHROME_CONFIG_HOME"}, // headless Chromium needs a profile, and the user's are secret
	}
	// macOS and Windows have a folder for caches that no variable moves.
	apart := map[string]string{}
	if system, err := os.UserCacheDir(); err == nil && system != list[0].Path {
		apart["GOCACHE"], apart["PIP_CACHE_DIR"], apart["UV_CACHE_DIR"] = filepath.Join(system, "go-build"), filepath.Join(system, "pip"), filepath.Join(system, "uv")
	}
	// Otherwise these lie in one of the above unless the user has moved them.
	for _, variable := range []string{"GOMODCACHE", "GOCACHE", "PIP_CACHE_DIR", "UV_CACHE_DIR", "CCACHE_DIR", "YARN_CACHE_FOLDER"} {
		if path := cmp.Or(goenv(variable), apart[variable]); filepath.IsAbs(path) {
			list = append(list, Cache{strings.ToLower(variable), path, variable})
		}
	}
	return list
}

// InPlace returns the variables for a cache that commands use at its own path.
func (c Cache) InPlace(getenv func(string) string) []string {
	switch c.Name {
	case "npm", "maven":
		// Their settings files, or Java's own idea of the home folder, could name another place.
		return []string{c.pointAt(c.Path, getenv)}
	}
	return nil
}

// Named returns the variable that leads to the user's own cache from another home folder.
func (c Cache) Named(getenv func(string) string) string {
	if c.Name == "go" {
		return c.pointAt(filepath.Dir(c.Path), getenv)
	}
	return c.pointAt(c.Path, getenv)
}

// Moved returns the variables for a cache that commands must keep in dir
// instead. They lead to the user's own wherever the tool can read through to it.
func (c Cache) Moved(dir string, getenv func(string) string, trusted func(path string) bool) []string {
	variables := []string{c.pointAt(dir, getenv)}
	if _, err := os.Stat(c.Path); err != nil {
		return variables
	}
	switch c.Name {
	case "go", "gomodcache":
		goenv := goSettings(getenv, trusted)
		downloads := filepath.Join(cmp.Or(goenv("GOMODCACHE"), filepath.Join(c.Path, "mod")), "cache", "download")
		proxies := cmp.Or(withoutPasswords(goenv("GOPROXY")), "https://proxy.golang.org,direct")
		variables = append(variables, "GOPROXY=file://"+filepath.ToSlash(downloads)+","+proxies)
	case "maven":
		if !strings.ContainsAny(c.Path, " \t") {
			variables[0] += " -Dmaven.repo.local.tail=" + c.Path
		}
	}
	return variables
}

// Installing returns the variable that keeps a moved cache's tool installing into the user's own bin folder, if commands can write that.
func (c Cache) Installing(getenv func(string) string, trusted, writable func(path string) bool) []string {
	goBin := filepath.Join(filepath.Dir(c.Path), "bin")
	switch {
	case !filepath.IsAbs(c.Path):
	case c.Name == "go" && writable(goBin) && goSettings(getenv, trusted)("GOBIN") == "":
		return []string{"GOBIN=" + goBin}
	case c.Name == "cargo" && writable(filepath.Join(c.Path, "bin")) && getenv("CARGO_INSTALL_ROOT") == "":
		return []string{"CARGO_INSTALL_ROOT=" + c.Path}
	}
	return nil
}

func withoutPasswords(proxies string) string {
	if strings.Contains(proxies, "@") {
		return ""
	}
	return proxies
}

func (c Cache) pointAt(dir string, getenv func(string) string) string {
	if c.Name == "maven" && strings.ContainsAny(dir, " \t") {
		return c.Variable + "=" + getenv(c.Variable) // Maven would split the path, and not start at all
	}
	if c.Name == "maven" {
		// The user's own options come last, and win.
		return c.Variable + "=" + strings.TrimSpace("-Dmaven.repo.local="+dir+" "+getenv(c.Variable))
	}
	return c.Variable + "=" + dir
}

// goSettings looks a variable up as go does: in the environment, then in what "go env -w" saved.
func goSettings(getenv func(string) string, trusted func(path string) bool) func(string) string {
	config, _ := os.UserConfigDir()
	var saved []byte
	if file := cmp.Or(getenv("GOENV"), filepath.Join(config, "go", "env")); trusted(file) {
		saved, _ = os.ReadFile(file)
	}
	return func(name string) string {
		value := getenv(name)
		for line := range strings.Lines(string(saved)) {
			if rest, ok := strings.CutPrefix(line, name+"="); ok && value == "" {
				value = strings.TrimSpace(rest)
			}
		}
		return value
	}
}
