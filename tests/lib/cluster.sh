# shellcheck shell=bash
# A cluster on one machine, for the launcher tests. All of it lives in namespaces that end with the
# test file, and its only network is their own loopback.

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_btl=self,vader OMPI_MCA_pml=ob1 GLOO_SOCKET_IFNAME=lo

# in_cluster: runs this whole file again on the host `head`, as the first process there.
in_cluster() {
    if [[ $$ != 1 ]]; then
        needs root namespaces ip
        unshare --net --mount --uts --ipc --pid --fork --kill-child --mount-proc "$TEST_FILE"
        exit
    fi
    ip link set lo up
    # Slurm resolves names only where there is an IPv4 address other than 127.0.0.1.
    ip address add 127.0.0.2/8 dev lo
    hostname head
    printf '127.0.0.1 %s\n' localhost head node1 node2 >"$SCRATCH/hosts"
    mount --bind "$SCRATCH/hosts" /etc/hosts
    mount -t tmpfs tmpfs /dev/shm
}

# slurm_start: a controller and one node that has this test's two cores.
slurm_start() {
    local home=$SCRATCH/slurm
    mkdir -m 700 "$home"
    head -c 128 /dev/urandom >"$home/key"
    chmod 600 "$home/key"
    munged --force --key-file "$home/key" --socket "$home/munge" --pid-file "$home/munge.pid" \
        --log-file "$home/munge.log" --seed-file "$home/seed" 2>>"$home/munge.log"
    export SLURM_CONF=$home/slurm.conf
    cat >"$SLURM_CONF" <<CONFIGURATION
ClusterName=test
SlurmctldHost=head(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$home/munge
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
SlurmctldLogFile=$home/slurmctld.log
SlurmdLogFile=$home/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
MpiDefault=none
MailProg=/bin/true
ReturnToService=2
$(slurmd -C | head -n 1) NodeAddr=127.0.0.1
PartitionName=all Nodes=ALL Default=YES State=UP
CONFIGURATION
    slurmctld
    slurmd
    wait_for slurm_is_idle || tail "$home"/*.log
}

slurm_is_idle() {
    [[ $(timeout 1 sinfo --noheader --format %t) == idle ]]
}
