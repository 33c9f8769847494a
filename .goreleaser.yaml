version: 2
project_name: paddock

# .ci/run compiles with this and -trimpath too, so that the two share Go's build cache.
env: [CGO_ENABLED=0]

before:
  hooks:
    - go run -trimpath ./internal/shipdocs generated {{ .Version }}

builds:
  - main: ./cmd/paddock
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/paddock-run/paddock/internal/cli.release={{ .Version }}"]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - docs/*
      - { src: generated/completions/*, dst: completions }
      - { src: generated/man/*, dst: man }

# The package has no AppArmor profile: docs/install.md says why.
nfpms:
  - formats: [deb]
    maintainer: The paddock authors
    description: |-
      Run what coding agents run: confined, bounded and recorded
      A command can write to its project, read everything but your secrets, and
      reach only the hosts that you allow.
    license: MIT
    section: devel
    recommends: [git]
    mtime: "{{ .CommitDate }}"
    contents:
      - { src: generated/man/paddock.1.gz, dst: /usr/share/man/man1/paddock.1.gz, file_info: &readable { mode: 0644 } }
      - { src: generated/completions/paddock.bash, dst: /usr/share/bash-completion/completions/paddock, file_info: *readable }
      - { src: generated/completions/_paddock, dst: /usr/share/zsh/vendor-completions/_paddock, file_info: *readable }
      - { src: generated/completions/paddock.fish, dst: /usr/share/fish/vendor_completions.d/paddock.fish, file_info: *readable }
      - { src: LICENSE, dst: /usr/share/doc/paddock/copyright, file_info: *readable }
      - { src: README.md, dst: /usr/share/doc/paddock/README.md, file_info: *readable }
      - { src: docs/*.md, dst: /usr/share/doc/paddock/docs/, file_info: *readable }
      - { src: docs/images/*, dst: /usr/share/doc/paddock/docs/images/, file_info: *readable }

checksum:
  name_template: checksums.txt

changelog:
  disable: true # CHANGELOG.md is in each archive
