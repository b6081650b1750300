#!/bin/sh
# Runs as root in a branch, which may have no ps. processes.c reads what it prints.
cd /proc || exit
echo "self $$ $(getconf PAGESIZE) $(getconf CLK_TCK)"
stat -c 'user %n %U' [0-9]* 2>/dev/null
grep -saH -m 1 '' [0-9]*/stat
grep -saH -m 1 '' [0-9]*/cmdline | tr '\0' ' ' | cut -b -400
