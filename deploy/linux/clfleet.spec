# Packs what scripts/pack has laid out in the folder "tree". The programs are built already.
%global debug_package %{nil}
%global _build_id_links none
%global __os_install_post %{nil}
%global _binary_payload w9.gzdio

Name: clfleet
Version: %{number}
Release: 1.el9
Summary: Fleet benchmark for OpenCL devices
License: MIT AND ISC AND BSD-3-Clause AND LGPL-2.1-or-later

%description
Measures the GPUs and CPUs of a lab, and says which devices and drivers are bad.

%package agent
Summary: Fleet benchmark for OpenCL devices - agent
Requires(pre): shadow-utils, findutils
Recommends: ca-certificates

%description agent
Measures the memory, arithmetic, transfers and launches of every GPU and CPU
of a machine, checks each result, and posts it, signed, to a clfleet server.

%package server
Summary: Fleet benchmark for OpenCL devices - server and dashboard
Requires(pre): shadow-utils, findutils
Recommends: ca-certificates, postgresql-server >= 14

%description server
Keeps the results of clfleet agents in PostgreSQL, compares them across hosts
and over time, and says which devices and drivers are bad.

%install
cp -R "%{tree}"/. "%{buildroot}"

%pre agent
set -- clfleet-agent /var/lib/clfleet/agent render video
%include %{accounts}

%pre server
set -- clfleet /var/lib/clfleet/server
%include %{accounts}

# As is usual on these systems, the admin enables a service. An upgrade restarts one that runs.
%post agent
[ ! -d /run/systemd/system ] || { systemctl daemon-reload && systemctl try-restart clfleet-agent; } || :

%post server
[ ! -d /run/systemd/system ] || { systemctl daemon-reload && systemctl try-restart clfleet-server; } || :

%preun agent
[ "$1" != 0 ] || systemctl disable --now clfleet-agent 2>/dev/null || :

%preun server
[ "$1" != 0 ] || systemctl disable --now clfleet-server 2>/dev/null || :

%files agent
%dir /etc/clfleet
%dir /etc/clfleet/benchmarks.d
%config(noreplace) /etc/clfleet/agent.ini
/usr/bin/clfleet-agent
/usr/lib/systemd/system/clfleet-agent.service
/usr/share/bash-completion/completions/clfleet-agent
/usr/share/fish/vendor_completions.d/clfleet-agent.fish
/usr/share/zsh/site-functions/_clfleet-agent
/usr/share/man/man1/clfleet-agent.1
/usr/share/doc/clfleet-agent

%files server
%dir /etc/clfleet
%config(noreplace) /etc/clfleet/server.ini
/usr/bin/clfleet-server
/usr/lib/systemd/system/clfleet-server.service
/usr/share/bash-completion/completions/clfleet-server
/usr/share/fish/vendor_completions.d/clfleet-server.fish
/usr/share/zsh/site-functions/_clfleet-server
/usr/share/man/man1/clfleet-server.1
/usr/share/doc/clfleet-server
