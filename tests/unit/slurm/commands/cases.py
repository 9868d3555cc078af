"""Commands that people and tools type, and the jobs that they are tried on.

They are drawn from Slurm's manual pages, and from the source of Snakemake, submitit, Parsl,
dask-jobqueue and Nextflow. A name in braces stands for the number of that job.
"""

SCENE = {
    "done": ("-J done -c2 --mem=1G -t 10", "true"),
    "broken": ("-J broken --mem=1500M --comment=note", "exit 3"),
    "stopped": ("-J stopped --mem=1G", "sleep 999"),
    "train": (
        "-J train-resnet50 -p gpu -A lab -N2 -n4 -c2 --mem=4G --gres=gpu:2 -t 2:00:00 "
        "-o %x-%j.out -e /tmp/slurm-cases/%j.err",
        "sleep 999",
    ),
    "held": ("-J held --mem=1G -H", "true"),
    "after": ("-J after --mem=1G -d afterok:{train}", "true"),
    "later": ("-J later --mem=1G --begin=now+1hour", "true"),
    "sweep": ("-J sweep --mem=1G -w n1 -a 1-9%2", "sleep 999"),
}

# The same lines, but for times, and in any order unless the command sorts them.
SAME = """
squeue -h -o %i
squeue --me -o '%.18i %.9P %.8j %.8u %.2t %.10M %.6D'
squeue -u root -o '%.10i %.12j %.8T %.10l %.5C %.7m %r'
squeue -u 0 -h -o %i
squeue -t PD -o '%i|%R'
squeue -t R,CG -h -o '%i %t'
squeue --states=all --noheader --format='%i|%T' --name done
squeue --noheader --format='%i %t' --job '{train},{held}'
squeue --noheader -o '%i %t' -t all -u root -p gpu
squeue -r -j {sweep} -o '%i %F %K %T'
squeue -j {sweep}_1 -h -o %i
squeue -j {sweep}_5 -h -o '%i %t'
squeue -A lab -o '%i %a'
squeue --account=nobody -h
squeue -p gpu,batch -n held,later -o '%i %P %j %r'
squeue -q normal -h -o %i
squeue -w n1 -n sweep -t R -h -o %i
squeue -M all -h -n held -o %j
squeue -j {train} -o '%b %c %C %D %f %h %k %m %q %v %w %W %y %z %Z %e'
squeue -j {train} --noconvert -h -o %m
squeue -j {after} -h -o '%r'
squeue -j {later} -h -o '%S'
squeue -j {train} -O JobID,Name:30,State:.10,NumCPUs,NumNodes,NumTasks,TimeLimit,tres-per-node
squeue -j {train} -h -O 'JobArrayID:|,Partition:|,cpus-per-task:|,MinMemory:|,Requeue:|,RestartCnt:'
squeue -h -t PD -n held,after,later -S -i -o %i
squeue -h -t all -n done,broken,held --sort=j -o %j
squeue -a --hide --local -h -n held -o %i
sacct -X -j {done},{broken} -o JobID,JobName,Partition,AllocCPUS,State,ExitCode
sacct -X --parsable2 --clusters all --noheader --format=JobIdRaw,State \
    --starttime 2020-01-01T10:00 --endtime now --name broken
sacct -X --noheader --format=jobid,state%20 --job '{train},{done}'
sacct -X -o JobID,State --parsable2 -j {done} -j {held} -j {later}
sacct -X -n -P -o JobID,State -j {sweep}
sacct -X -n -P -o JobID -j {sweep}_2
sacct -Xbj {broken}
sacct -X -p -j {broken} -o jobid,comment,reqmem,timelimit,timelimitraw,qos
sacct -XP --delimiter=, -j {train} -o jobid,account,ncpus,nnodes,reqcpus,reqmem,reqtres,workdir
sacct -X -j {done} -o jobid%6,jobname%-12,submit,start,end,elapsed,cputime,timelimitraw,user
sacct -X -j {train} -o JobName,Eligible,End,NNodes,ReqCPUS,AllocNodes
sacct -X -j {done} -o jobid,elapsed -o alloccpu,part
sacct -XnP -j {held} -o nodelist,start,elapsed,allocnodes
sacct -XnP -j {train} -o reqmem --units=M
sacct -XnP -j {broken} -o reqmem --units=G
sacct -XnP -j {done} -o reqmem --noconvert
sacct -XnP -j {done} -o ConsumedEnergyRaw,Reservation,MaxDiskRead,AveVMSize --name nothing
sacct -XnP -S 01/15/26 -E now -s F -o jobname
sacct -XnP -S 011526 -E now -s CD,F -o jobname
sacct -XnP -S 01/15/26-08:30 -E tomorrow --state=failed -o jobname
sacct -XnP -S now-2days -E now+1hour -r gpu -o jobname
sacct -XnP -S 2020-01-01 -E 2020-01-02 -o jobname
sacct -XnP -S midnight -A lab -o jobname
sacct -XnP -S today -u root --name=done -o jobname
sacct -XnP -a -L -D --name=done -o jobname
sacct -XnP -N n2 -r gpu -o jobname --name nothing
sinfo -h -o %R
sinfo -o '%R %a %l %D'
sinfo -h -p gpu -o '%D %c %m'
sinfo -h -N -o '%N %R'
sinfo -h -n n2 -p gpu -o '%N %c'
sinfo -h -t down -o %N
sinfo -h -p gpu -o '%F %A'
sinfo -h -p gpu -O PartitionName:8,Available:6,Time:10,Nodes:4
sinfo -h -S -R -o %R
sinfo -N -p gpu
sinfo -R
sinfo -d -h -o %N -t idle
scontrol show hostnames 'n[1-2],gpu[08-10],login'
scontrol show hostname n1
scontrol show reservation
"""

# The same jobs, in columns that differ: kfleet adds the worker, and names nodes otherwise.
SAME_JOBS = """
squeue
squeue -u root
squeue -l -h
squeue --me --start -h
squeue -t RUNNING
squeue --array -p batch
squeue -v -h -n held
sacct -X -S 2020-01-01 -E now -s CD,F,CA
sacct -X -l -n -j {done}
"""

# Every key that both print has the same value.
SAME_KEYS = """
scontrol show job {train}
scontrol show jobid -dd {broken}
scontrol -o show job={held}
scontrol SHOW JOB {done}
scontrol sho job {later}
"""

ACCEPTED = """
squeue -o %all
squeue -o '%i %!'
squeue -O jobid,nosuchfield,AccrueTime,StdOut,StdErr,PendingTime,UserID,Reservation
squeue --usage
sacct -X
sacct -o ALL -P
sacct -e
sacct -j {done}.0
sacct -j {done}.batch -o MaxRSS
sacct -j {done} -o JobID,JobName,Comment,Elapsed,TotalCPU,NNodes,NCPUS,MaxRSS,ReqMem -P -n
sacct -j {done} -T -o JobID,MaxVMSize,AveCPU,TRESUsageInMax,DerivedExitCode,Reserved,SubmitLine
sinfo
sinfo -s
sinfo -Nl
sinfo -lNe
sinfo -o %all
sinfo -o '%20N %10c %10m %25f %10G %e %O'
sinfo -O NodeList,Gres,GresUsed,CPUsState,FreeMem,StateLong,Features
sinfo -r -a -t idle,mix,alloc
sinfo -M all
scontrol show job
scontrol show partition
scontrol show partition gpu
scontrol show nodes
scontrol show node n1
scontrol show config
scontrol ping
scontrol version
"""

FAILING = """
squeue -j 99999
squeue -j abc
squeue -t sleeping
squeue -M nowhere
squeue -w nowhere
squeue --no-such-flag
sacct -S yesteryear
sacct -S 13/45/26
sacct -S 2020-01-02 -E 2020-01-01
sacct -s sleeping
sacct -o NoSuchField
sacct -nu root -o Account%256 '|' tail -1
sinfo -t sleeping
scancel
scancel abc
scontrol show job 99999
scontrol show partition nowhere
scontrol show node nowhere
scontrol frobnicate
scontrol update JobId={held} Colour=red
scontrol update JobId={done} JobName=late
scontrol update JobId={train} Partition=batch
scontrol update JobId={train} Dependency=afterok:{held}
scontrol update JobId={held} Dependency=afterok:{held}
sbatch -C nosuchfeature --wrap true
sbatch -w nowhere --wrap true
sbatch --begin=whenever --wrap true
"""

# Slurm takes these. kfleet refuses each, by the word before the colon.
REFUSED = """
--steps: squeue -s
--licenses: squeue -L matlab
--nnodes: sacct -i 2
--wckeys: sacct -W key
nowhere: sacct -M nowhere
99999: sbatch -d afterok:99999 --wrap true
"""

# Each is tried on three held jobs of its own, and the ones that are left are compared.
CANCELLED = {
    "a": "-J a -A lab",
    "b": "-J b -p gpu",
    "c": "-J c -a 1-4",
}
CANCELS = """
scancel {a}
scancel {a} {b}
scancel {a},{c}_2
scancel '{c}_[1-3]'
scancel -n a
scancel --name=b --user=root
scancel -p gpu -t PENDING -n b
scancel -t RUNNING -n a
scancel -A lab -n a
scancel -A other {a}
scancel -q normal {b}
scancel -Q -v --full {a}
scancel --signal=KILL {b}
"""

# Each changes the held job `a`, whose keys are then compared.
UPDATES = """
scontrol update JobId={a} JobName=renamed Comment=why
scontrol update jobid={a} partition=gpu
scontrol update job {a} TimeLimit=30
scontrol update JobID={a} Dependency=afterok:{b}
scontrol update JobId={c} ArrayTaskThrottle=2
"""

# The variables of a job with these options are compared.
ENVIRONMENTS = """
-J plain
--gres=gpu:4
-N2 --gpus-per-node=4
-n4 -c2 --mem=2G
-N2 --ntasks-per-node=4 --gres=gpu:4
-N2 -c8
--gpus=8 --gpus-per-task=1
-N2 -n4 --ntasks-per-node=2 --gpus=8 --gpus-per-task=2
--gpus=2 --ntasks-per-gpu=2
--gres=gpu:2 --ntasks-per-gpu=1
-G a100:2 --mem-per-cpu=500
-n2 --gpus-per-task=1 --mem-per-gpu=1G
-A lab -p gpu -C a100 --no-requeue --comment=x
-a 3
-J nf-align --no-requeue --signal B:USR2@30 -c 2 -t 01:00:00 --mem 1024M
"""


def lines_of(text):
    return [" ".join(line.split()) for line in text.strip().splitlines()]
