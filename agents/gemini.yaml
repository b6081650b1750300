# doc/agents.md describes this format. The rules were checked on Gemini CLI 0.72.0.
version: 1
label: Gemini CLI
tool: gemini-cli
process: '^gemini(\.js)?( |$)'

commands:
  start: [gemini, "{flags}", "--prompt-interactive={prompt}"]
  resume: [gemini, "{flags}", --resume, latest]
unattended: [--yolo, --skip-trust]
carried: [-y, --model=, -m=, --approval-mode=]
prepare: |
  [ -z "$GEMINI_API_KEY" ] || node -e '
    const path = `${os.homedir()}/.gemini/settings.json`;
    const settings = fs.existsSync(path) ? JSON.parse(fs.readFileSync(path)) : {};
    ((settings.security ??= {}).auth ??= {}).selectedType ??= "gemini-api-key";
    fs.mkdirSync(`${os.homedir()}/.gemini`, {recursive: true});
    fs.writeFileSync(path, JSON.stringify(settings, null, 2));'

settings:
  - path: ~/.gemini/settings.json
    drop: [security.auth, selectedAuthType, tools.sandbox, sandbox]
    strict: [mcpServers.*.env, mcpServers.*.headers]
prompt: '^ ?> ([^/ ].*)'
question: '^│ ([^│]*\?) *│$'

rules:
  - name: headless
    state: working
    process: ' (-p|--prompt)( |=|$)'
  - name: action-required
    state: needs-you
    title: '^✋'
  # A frame that comes and goes by itself at each start.
  - name: signing-in
    state: idle
    rows: 6
    screen: '^│ . Waiting for auth'
  # A dialog is a frame in the place of the prompt. The title does not tell of every one.
  - name: dialog
    state: needs-you
    rows: 2
    screen: '^ ?╰─+╯(\z|\n +Press Ctrl\+O)'
  - name: sessions
    state: needs-you
    screen: '^ Chat Sessions \('
    rows: 20
    unless: 'Type your message'
  - name: busy
    state: working
    title: '^(✦|⏲)'
  # For those who have switched the title off.
  - name: interruptible
    state: working
    rows: 12
    screen: '^ ?[⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏] .*\(esc to cancel'
  - name: ready
    state: idle
    title: '^◇'
  - name: prompt
    state: idle
    screen: '^▄+\n [>!*] '
