version: "2"

run:
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocognit
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - reassign
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    reassign:
      patterns: [".*"]
    depguard:
      rules:
        kernel-is-pure:
          files: ["**/kernel/**", "!$test"]
          deny:
            - {pkg: os, desc: "file contents and settings come in as arguments"}
            - {pkg: io/ioutil, desc: "file contents come in as arguments"}
            - {pkg: path/filepath, desc: "rules must not depend on the host; use path"}
            - {pkg: syscall, desc: "the kernel makes no system calls"}
            - {pkg: golang.org/x/sys, desc: "the kernel makes no system calls"}
            - {pkg: net$, desc: "the kernel has no network"}
            - {pkg: net/http, desc: "the kernel has no network"}
            - {pkg: database/sql, desc: "storage is passed in"}
            - {pkg: crypto/rand, desc: "randomness comes in as an argument"}
            - {pkg: math/rand, desc: "randomness comes in as an argument"}
            - {pkg: log, desc: "the kernel returns what it has to say"}
            - {pkg: ledger-mcp/internal, desc: "imports point from internal to kernel"}
            - {pkg: ledger-mcp/tools, desc: "imports point from tools to kernel"}
            - {pkg: ledger-mcp/project, desc: "imports point from project to kernel"}
        only-front-ends-import-tools:
          files: ["**/internal/**", "!$test", "!**/internal/dev/**", "!**/internal/web/**", "!**/internal/notify/**"]
          deny:
            - {pkg: ledger-mcp/tools, desc: "imports point from tools to internal"}
        subjects-are-below-verbs:
          files: ["**/internal/**", "!$test", "!**/internal/dev/**", "!**/internal/verb/**",
                  "!**/internal/web/**", "!**/internal/notify/**", "!**/internal/mcpserver/**", "!**/internal/hubhost/**"]
          deny:
            - {pkg: ledger-mcp/internal/verb, desc: "imports point from verbs to the session, and from there to disk, git and network"}
            - {pkg: ledger-mcp/internal/session, desc: "imports point from the session to disk, git and network"}
        families-stand-alone:
          files: ["**/tools/*/*.go", "!**/tools/ledger/*.go", "!$test"]
          deny:
            - {pkg: ledger-mcp/tools, desc: "one family reacts to another through a hook of verb.Family"}
        the-ledger-family-imports-only-its-own:
          list-mode: lax
          files: ["**/tools/ledger/*.go", "**/tools/ledger/*/*.go", "!$test"]
          allow: [ledger-mcp/tools/ledger/]
          deny:
            - {pkg: ledger-mcp/tools, desc: "one family reacts to another through a hook of verb.Family"}
        front-ends-touch-no-store:
          files: ["**/cmd/ledger-mcp/*.go", "**/internal/web/*.go", "**/internal/notify/*.go", "**/internal/mcpserver/*.go", "!$test"]
          deny:
            - {pkg: ledger-mcp/internal/journal, desc: "call a verb"}
            - {pkg: ledger-mcp/internal/ledger, desc: "call a verb"}
            - {pkg: ledger-mcp/internal/mirror, desc: "call a verb"}
            - {pkg: ledger-mcp/internal/home, desc: "call a verb"}
            - {pkg: ledger-mcp/internal/mathbox, desc: "call a verb"}
            - {pkg: ledger-mcp/internal/skills, desc: "call a verb"}
            - {pkg: ledger-mcp/internal/worktree, desc: "call a verb"}
            - {pkg: ledger-mcp/internal/tree, desc: "call a verb"}
            - {pkg: ledger-mcp/internal/git, desc: "call a verb"}
        protocol-in-the-server:
          files: ["$all", "!$test", "!**/internal/mcpserver/**", "!**/internal/stdio/**"]
          deny:
            - {pkg: github.com/mark3labs/mcp-go, desc: "a verb does not know which front end called it"}
        dev-does-not-ship:
          files: ["$all", "!$test", "!**/internal/dev/**"]
          deny:
            - {pkg: ledger-mcp/internal/dev, desc: "it is for tests and benchmarks"}
        sql-in-two-packages:
          files: ["$all", "!$test", "!**/internal/journal/**", "!**/internal/ledger/index/**"]
          deny:
            - {pkg: database/sql, desc: "SQL lives in internal/journal and internal/ledger/index"}
            - {pkg: modernc.org/sqlite, desc: "SQL lives in internal/journal and internal/ledger/index"}
            - {pkg: github.com/jackc/pgx, desc: "SQL lives in internal/journal"}
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker|Local|LoadLocation)$
          msg: time comes into the kernel as an argument
        - pattern: ^(fmt\.Print(f|ln)?|print|println)$
          msg: the kernel returns what it has to say
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: ^kernel/
      - linters: [staticcheck] # it does not know this option of the JSON library
        text: unknown `embed` tag option
      - linters: [forbidigo]
        path: _test\.go$

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [ledger-mcp]
