# What a branch does not get of the user's git settings. These are patterns for keys, in any case.

# Git has already read the files that they name.
resolved: [include.path, includeif.*]

# They need the user's keys, credentials, network or folders, or would stop Coppice's own use of git.
drop:
  # Signing
  - "*.gpgsign"
  - gpg.*
  - tag.forcesignannotated
  - user.signingkey
  - log.showsignature
  - merge.verifysignatures
  # Credentials and the network, which are the broker's
  - credential.*
  - sendemail.*
  - imap.*
  - core.askpass
  - core.sshcommand
  - core.gitproxy
  - ssh.variant
  - http.*proxy*
  - https.*proxy*
  - remote.*.proxy
  - http.ssl*
  - http.*.ssl*
  - http.*extraheader
  - http.*cookie*
  - http.*pinnedpubkey
  - protocol.allow
  # The host's daemons and folders
  - core.fsmonitor
  - core.usebuiltinfsmonitor
  - core.worktree
  - core.bare
  - maintenance.*
  - trace2.*
  - lfs.storage
  - blame.ignorerevsfile
  # How Coppice brings work in and out
  - init.defaultrefformat
  - feature.experimental
  - safe.barerepository
  - transfer.hiderefs
  - uploadpack.*
  - receive.*

# Commands, which stay if the branch has their programs.
programs:
  - core.pager
  - pager.*
  - core.editor
  - sequence.editor
  - interactive.difffilter
  - diff.external
  - diff.*.command
  - diff.*.textconv
  - merge.*.driver
  - filter.*.clean
  - filter.*.smudge
  - filter.*.process
  - hook.*.command

# Files and folders, which stay if the branch has them.
paths: [core.hookspath, init.templatedir, commit.template, diff.orderfile]
# Of those, the ones that stay if they are relative, and so a part of the repository.
relative: [core.hookspath]

# If one key of such a subsection goes, the others go too.
together: [filter.*.*, merge.*.*, hook.*.*]

# Their names are the user's own words, and say nothing about secrets.
names: [alias.*, color.*, pretty.*, pager.*]
