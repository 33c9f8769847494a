//go:build linux

package main

import "fmt"

// builds times a real build and a real install. Neither needs the network.
func (b *bench) builds() error {
	printHeading("A build and an install", "", "outside, s", "inside, s", "÷ outside")
	for _, c := range []struct{ name, setup, text string }{
		{
			"go build of gofmt and its standard library",
			`mkdir -p ~/.cache/go-build`,
			`go clean -cache; go build -o gofmt cmd/gofmt; echo 'package p' | ./gofmt; rm gofmt`,
		},
		{
			"npm install of npm itself",
			`npm="$(dirname "$(realpath "$(command -v npm)")")/.."; mkdir -p ~/.npm
			tar -chzf npm.tgz -C "$npm" --transform 's,^\.,package,' .; echo '{}' > package.json`,
			`rm -rf node_modules package-lock.json; npm install --offline --no-audit --no-fund --no-save ./npm.tgz; node_modules/.bin/npm --version`,
		},
	} {
		var entrants []*entrant
		for _, r := range []runner{b.bare, b.paddock} {
			// Each has a site of its own, so that neither warms the other's cache.
			site, err := b.site(c.setup)
			if err != nil {
				return err
			}
			entrants = append(entrants, &entrant{name: r.name, run: func() error {
				if output, err := site.Shell(r.argv, site.Workspace, "set -e; "+c.text); err != nil {
					return fmt.Errorf("%w: %s", err, output)
				}
				return nil
			}})
		}
		if err := race(1, max(1, b.rounds/20), entrants); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		was, is := entrants[0].median()/1000, entrants[1].median()/1000
		fmt.Printf("| %s | %.2f | %.2f | %.2f |\n", c.name, was, is, is/was)
	}
	return nil
}
