name: tmux
description: The tmux terminal multiplexer
parameters:
  auto_attach:
    description: Whether a login shell at a terminal joins the session "main"
    type: boolean
    default: false
    reconfigurable: true
packages: [tmux]
files:
  # Its name makes it the last of the profile's scripts.
  - path: /etc/profile.d/zz-tmux.sh
    content: |
      case $- in
      *i*)
          if ${param_auto_attach} && [ -z "${TMUX:-}" ] && [ -t 0 ]; then
              tmux new-session -A -s main && exit
          fi
          ;;
      esac
verify: |
  . /usr/local/lib/coppice/tool.sh
  timeout 60 tmux -S socket -f /dev/null new-session -d 'tty >seen; tmux wait-for -S ran' \
      \; wait-for ran
  grep /dev/pts seen
