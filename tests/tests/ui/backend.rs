use ptx_runtime::Queue;

fn reach_behind_the_handles<Q: Queue>() {
    let _ = Q::submit;
    let _ = Q::write;
    let _ = Q::read;
    let _ = Q::locate;
}

fn main() {}
