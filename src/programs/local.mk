# See src/base/programs.h. Each gets from the library, and from the system, only what it uses.
bin_PROGRAMS = coppice
pkglibexec_PROGRAMS = coppice-dashboard coppice-server coppice-engine coppice-pane
coppice_SOURCES = src/programs/client.c
coppice_dashboard_SOURCES = src/programs/dashboard.c
coppice_server_SOURCES = src/programs/server.c
coppice_engine_SOURCES = src/programs/engine.c
coppice_pane_SOURCES = src/programs/pane.c
