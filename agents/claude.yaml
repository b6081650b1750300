# doc/agents.md describes this format. The rules were checked on Claude Code 2.1.358.
version: 1
label: Claude Code
tool: claude
process: '^claude(\.exe)?( |$)'

commands:
  start: [claude, "{flags}", --, "{prompt}"]
  resume: [claude, "{flags}", --continue]
unattended: [--dangerously-skip-permissions]
asking: [--permission-mode, default]
carried: [--model=, --permission-mode=, --effort=]
prepare: |
  node -e '
    const path = `${process.env.CLAUDE_CONFIG_DIR || os.homedir()}/.claude.json`;
    const config = fs.existsSync(path) ? JSON.parse(fs.readFileSync(path)) : {};
    const key = process.env.ANTHROPIC_API_KEY;
    config.hasCompletedOnboarding = config.bypassPermissionsModeAccepted = true;
    ((config.projects ??= {})[process.cwd()] ??= {}).hasTrustDialogAccepted = true;
    if (key) ((config.customApiKeyResponses ??= {}).approved ??= []).push(key.slice(-20));
    fs.writeFileSync(path, JSON.stringify(config), {mode: 0o600});'

settings:
  - path: ~/.claude.json
    projects: projects
    only: [mcpServers, theme, editorMode, verbose, autoCompactEnabled, diffTool, respectGitignore,
           preferredNotifChannel, todoFeatureEnabled, showTurnDuration, fileCheckpointingEnabled]
    drop: [mcpServers.*.headersHelper]
    strict: [mcpServers.*.env, mcpServers.*.headers]
  - path: ~/.claude/settings.json
    drop: [apiKeyHelper, awsAuthRefresh, awsCredentialExport, gcpAuthRefresh, otelHeadersHelper,
           forceLoginMethod, forceLoginOrgUUID, env.*_PROXY, env.*_proxy, env.NODE_EXTRA_CA_CERTS,
           env.SSL_CERT_*, env.PATH]
    strict: [env]
prompt: '^\n❯ ([^/].*)'
question: '^ (Bash) command\n([^╌]*\n){1,3}╌+\n (.*)'

rules:
  - name: headless
    state: working
    process: ' (-p|--print)( |$)'
  # A dialog takes the place of the prompt, and ends with its keys. Prose has the prompt below it.
  - name: dialog
    state: needs-you
    rows: 3
    screen: '([Ee]sc\s+to\s+(cancel|close|go|exit|reject|skip)|[Ee]nter\s+to\s+(confirm|continue|select))'
    unless: '^─+$'
  - name: spinner
    state: working
    title: '^(◐|◓|◑|◒|⠂|⠐) '
  # For those who have switched the title off.
  - name: interruptible
    state: working
    rows: 2
    screen: '^  .*esc to interrupt'
  # Under tmux its title stands still, and a narrow pane or typing hides those keys.
  - name: status
    state: working
    rows: 20
    screen: '^(·|✢|✳|✶|✻|✽|\*) [^ ].*…( \(.*)?\n( .*\n|\n)*─'
  - name: prompt
    state: idle
    screen: '^─.*\n(❯|!).*(\n([^─].*)?)*\n─.*(\n([^─].*)?)*\z'
  # Also a prompt whose top is out of sight.
  - name: transcript
    state: idle
    rows: 4
    screen: '^─+$'
    unless: '⌕'
  # A dialog without a line of keys, or in a pane too small to show it.
  - name: choice
    state: needs-you
    rows: 12
    screen: '^ +(❯ |⌕ )'
