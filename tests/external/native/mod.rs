//! azure-native against its registry pages, the specification's examples and the whole catalog.

mod examples;
mod mutability;
mod pages;
mod sweep;
mod wire_cases;

/// `work` of each item, in order, on as many threads as there are cores.
fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| {
        let shares = items.chunks(items.len().div_ceil(threads).max(1));
        let workers: Vec<_> = shares
            .map(|share| scope.spawn(|| share.iter().map(&work).collect::<Vec<_>>()))
            .collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    })
}

/// `azure-native:app:getJob` at `2023-04-01-preview` is `azure-native:app/v20230401preview:getJob`.
fn pinned(token: &str, version: &str) -> String {
    let (module, name) = token.rsplit_once(':').unwrap();
    format!("{module}/v{}:{name}", version.replace('-', ""))
}
