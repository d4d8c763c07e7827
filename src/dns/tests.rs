//! On a paused clock, with mock resolvers.

use std::{
    assert_matches,
    future::pending,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use futures_util::future::{BoxFuture, FutureExt};
use hickory_resolver::proto::{
    op::{Message, OpCode, Query, ResponseCode},
    rr::{Name, RData, Record, RecordType, rdata::CNAME},
};
use parking_lot::Mutex;
use tokio::time::{Instant, sleep};

use super::{
    reply::{Failure, Reply, combine_replies},
    timing::DOWN_DURATION,
    transport::{Session, Transport},
    upstream::HEALTH_CHECK_NAME,
    *,
};
use crate::{
    config::Settings,
    policy::facts::{ResolverFilter, Source},
};

const ROUND_TRIP: Duration = Duration::from_millis(100);
const ALL: Scope = Scope { filter: ResolverFilter::All, is_optional: false };

#[derive(Clone, Copy, Default, PartialEq)]
enum Fault {
    #[default]
    None,
    Silent,
    Resets,
    ServFail,
    ThrottlesA,
}

/// Names that begin with "hung" get no answer. Like real servers, it works on 100 queries at a time.
#[derive(Default)]
struct MockServer {
    fault: Mutex<Fault>,
    received: Mutex<Vec<String>>,
    connections: AtomicUsize,
    /// Connections up to this number are black-holed.
    dead_up_to: AtomicUsize,
}

struct MockSession(Arc<MockServer>, usize, Semaphore);

impl Transport for Arc<MockServer> {
    fn connect(&self) -> BoxFuture<'_, Result<Arc<dyn Session>, Failure>> {
        let session = MockSession(self.clone(), self.connections.fetch_add(1, Relaxed) + 1, Semaphore::new(100));
        async { Ok(Arc::new(session) as Arc<dyn Session>) }.boxed()
    }
}

impl Session for MockSession {
    fn send(&self, query: Query) -> BoxFuture<'_, Result<Message, Failure>> {
        let Self(server, number, streams) = self;
        async move {
            let _stream = streams.acquire().await;
            let (name, fault, is_a) = (query.name.to_ascii(), *server.fault.lock(), query.query_type == RecordType::A);
            server.received.lock().push(name.trim_end_matches('.').into());
            if fault == Fault::Silent || name.starts_with("hung") || *number <= server.dead_up_to.load(Relaxed) {
                pending::<()>().await;
            }
            sleep(ROUND_TRIP).await;
            let mut message = Message::response(0, OpCode::Query);
            let data =
                if is_a { RData::A("8.8.8.8".parse().unwrap()) } else { RData::AAAA("2600::1".parse().unwrap()) };
            match fault {
                Fault::Resets => return Err(Failure::connection("reset")),
                Fault::ThrottlesA if is_a => return Err(Failure::Unusable("HTTP 429".into())),
                Fault::ServFail => message.metadata.response_code = ResponseCode::ServFail,
                _ => message.answers.push(Record::from_rdata(query.name.clone(), 86_400, data)),
            }
            message.queries.push(query);
            Ok(message)
        }
        .boxed()
    }
}

/// Two primary resolvers, "0" and "1", and two fallback ones.
struct Fixture {
    servers: [Arc<MockServer>; 4],
    resolvers: Resolvers,
}

impl Fixture {
    fn new(faults: &[Fault]) -> Self {
        let servers: [Arc<MockServer>; 4] = Default::default();
        servers.iter().zip(faults).for_each(|(server, fault)| *server.fault.lock() = *fault);
        let upstream = |(index, server): (usize, &Arc<MockServer>)| {
            let tier = if index < 2 { Tier::Primary } else { Tier::Fallback };
            Upstream::new(Source { tier, label: index.to_string().into() }, Arc::new(server.clone()), None)
        };
        Self { resolvers: Resolvers::new(servers.iter().enumerate().map(upstream).collect()), servers }
    }

    /// The source of the answer or the failure, and the elapsed milliseconds.
    async fn query_with_scope(&self, name: &str, scope: &Scope) -> (String, u128) {
        let started = Instant::now();
        let LookupResult { answer, source, .. } = self.resolvers.look_up(name, scope).await;
        let nobody = if answer == (Answer::Unanswered { reachable: true }) { "failed" } else { "unreachable" };
        (source.map_or(nobody.into(), |source| source.label.to_string()), started.elapsed().as_millis())
    }

    async fn query(&self, name: &str) -> (String, u128) {
        self.query_with_scope(name, &ALL).await
    }

    fn list_recipients(&self, name: &str) -> [bool; 4] {
        self.servers.each_ref().map(|server| server.received.lock().iter().any(|received| received == name))
    }
}

fn create_outcome(source: &str, ms: u128) -> (String, u128) {
    (source.into(), ms)
}

#[tokio::test(start_paused = true)]
async fn the_next_resolver_starts_when_one_fails_or_is_slow() {
    use Fault::*;
    for (faults, expected) in [
        (&[][..], create_outcome("0", 100)),
        (&[ServFail], create_outcome("1", 200)),
        (&[ThrottlesA], create_outcome("1", 200)),
        (&[Silent], create_outcome("1", 700)),
        (&[Resets, Resets], create_outcome("2", 300)),
        (&[Silent, Silent], create_outcome("2", 1600)),
        (&[ServFail; 4], create_outcome("failed", 400)),
        (&[Resets; 4], create_outcome("unreachable", 400)),
        (&[Silent; 4], create_outcome("unreachable", 5000)),
    ] {
        assert_eq!(Fixture::new(faults).query("a.com").await, expected);
    }
}

#[tokio::test(start_paused = true)]
async fn silent_primaries_delay_only_the_first_name_and_are_used_again_after_recovery() {
    let fixture = Fixture::new(&[Fault::Silent, Fault::Silent]);
    assert_eq!(
        [fixture.query("first.com").await, fixture.query("second.com").await],
        [create_outcome("2", 1600), create_outcome("2", 100)]
    );
    *fixture.servers[0].fault.lock() = Fault::None;
    sleep(DOWN_DURATION).await;
    assert_eq!(
        [fixture.query("third.com").await, fixture.query("fourth.com").await],
        [create_outcome("2", 100), create_outcome("0", 100)]
    );
}

#[tokio::test(start_paused = true)]
async fn a_resolver_that_is_down_is_not_polled_while_idle() {
    let fixture = Fixture::new(&[Fault::Resets]);
    fixture.query("a.com").await;
    sleep(DOWN_DURATION).await;
    let received = fixture.servers[0].received.lock().len();
    sleep(Duration::from_secs(600)).await;
    assert!(received > 0 && fixture.servers[0].received.lock().len() == received);
}

#[tokio::test(start_paused = true)]
async fn warm_up_detects_that_the_primaries_are_down() {
    let fixture = Fixture::new(&[Fault::Silent, Fault::Silent]);
    fixture.resolvers.warm_up().await;
    assert_eq!(fixture.query("a.com").await, create_outcome("2", 100));
    let healthy = Fixture::new(&[]);
    healthy.resolvers.warm_up().await;
    assert_eq!(healthy.list_recipients(HEALTH_CHECK_NAME), [true, true, false, false]);
}

#[tokio::test(start_paused = true)]
async fn a_black_holed_connection_is_replaced_once_for_all_callers() {
    let fixture = Fixture::new(&[Fault::None, Fault::Silent]);
    fixture.query("warm_up.com").await;
    sleep(ROUND_TRIP).await;
    fixture.servers[0].dead_up_to.store(1, Relaxed);
    assert_eq!(
        join_all([fixture.query("a.com"), fixture.query("b.com")]).await,
        [create_outcome("0", 700), create_outcome("0", 700)]
    );
    assert_eq!(fixture.servers[0].connections.load(Relaxed), 2);
}

#[tokio::test(start_paused = true)]
async fn a_name_that_hangs_marks_no_resolver_down_and_never_counts_as_unreachable() {
    let fixture = Fixture::new(&[]);
    assert_eq!(fixture.query("hung.com").await, create_outcome("failed", 5000));
    assert!(fixture.resolvers.upstreams.iter().all(|upstream| upstream.is_up()));
}

#[tokio::test(start_paused = true)]
async fn names_that_hang_delay_no_other() {
    for (count, expected) in [(60, 100), (200, 700)] {
        let fixture = Fixture::new(&[]);
        let names: Vec<_> = (0..count).map(|index| format!("hung{index}.com")).collect();
        let unrelated = async {
            sleep(Duration::from_millis(10)).await;
            fixture.query("a.com").await
        };
        let (_, (who, ms)) = tokio::join!(join_all(names.iter().map(|name| fixture.query(name))), unrelated);
        assert!(who == "0" && ms <= expected + 100, "{who} after {ms} ms");
        assert_eq!(fixture.list_recipients("a.com"), [true, false, false, false]);
    }
}

#[tokio::test(start_paused = true)]
async fn time_in_the_queue_does_not_count_while_resolvers_answer() {
    let names: Vec<_> = (0..10_000).map(|index| format!("n{index}.com")).collect();
    let fixture = Fixture::new(&[]);
    let outcomes = join_all(names.iter().map(|name| fixture.query(name))).await;
    assert!(outcomes.iter().all(|(who, _)| who == "0") && outcomes.iter().any(|(_, ms)| *ms > 5000));

    let offline = Fixture::new(&[Fault::Silent; 4]);
    assert!(join_all(names.iter().map(|name| offline.query(name))).await.iter().all(|(_, ms)| *ms <= 5000));
    assert_eq!(
        offline.servers[0]
            .received
            .lock()
            .iter()
            .filter(|name| name.starts_with('n'))
            .collect::<std::collections::HashSet<_>>()
            .len(),
        MAX_NAMES_IN_FLIGHT
    );
}

#[tokio::test(start_paused = true)]
async fn only_the_selected_resolvers_receive_a_name_and_an_optional_answer_waits_for_no_silent_resolver() {
    let fixture = Fixture::new(&[Fault::Resets, Fault::Resets]);
    fixture.query_with_scope("a.com", &Scope { filter: ResolverFilter::Primary, is_optional: false }).await;
    fixture
        .query_with_scope(
            "b.com",
            &Scope {
                filter: ResolverFilter::PeersOf(fixture.resolvers.upstreams[2].source.clone()),
                is_optional: true,
            },
        )
        .await;
    assert_eq!(
        [fixture.list_recipients("a.com"), fixture.list_recipients("b.com")],
        [[true, true, false, false], [false, false, false, true]]
    );

    let (offline, optional) = (Fixture::new(&[Fault::Silent; 4]), Scope { is_optional: true, ..ALL });
    assert_eq!(
        [offline.query_with_scope("a.com", &optional).await, offline.query_with_scope("b.com", &optional).await],
        [create_outcome("unreachable", 3000), create_outcome("unreachable", 0)]
    );
}

#[tokio::test(start_paused = true)]
async fn an_answer_is_cached_for_as_long_as_it_can_be_trusted() {
    for (faults, lifetime) in [(&[][..], 300), (&[Fault::ServFail; 2], 30), (&[Fault::ThrottlesA; 4], 0)] {
        let fixture = Fixture::new(faults);
        fixture.query("a.com").await;
        let mut seconds = 0;
        while fixture.resolvers.get_cached("a.com", &ALL).is_some() {
            sleep(Duration::from_secs(1)).await;
            seconds += 1;
        }
        assert_eq!(seconds, lifetime);
    }
}

fn create_reply(addresses: &str) -> Result<Reply, Failure> {
    Ok(Reply {
        addresses: addresses.split_whitespace().map(|a| a.parse().unwrap()).collect(),
        name_exists: true,
        ttl: 60,
    })
}

#[test]
fn an_alias_chain_is_followed_and_its_shortest_ttl_counts() {
    let name = |text| Name::from_ascii(text).unwrap();
    let query = Query::query(name("www.a.com."), RecordType::A);
    let mut message = Message::response(0, OpCode::Query);
    message.queries.push(query.clone());
    message.answers = vec![
        Record::from_rdata(name("cdn.b.net."), 300, RData::A("8.8.8.8".parse().unwrap())),
        Record::from_rdata(name("WWW.a.com."), 20, RData::CNAME(CNAME(name("cdn.b.net.")))),
    ];
    let read = Reply::parse(&query, &message).unwrap();
    assert_eq!((read.addresses, read.ttl), (create_reply("8.8.8.8").unwrap().addresses, 20));
}

#[test]
fn a_hijack_never_hides_a_private_answer() {
    let classify = |address| Settings::defaults().rules.fake_ip_ranges.classify(address);
    assert_eq!(
        combine_replies([create_reply("198.18.0.4"), create_reply("")], Some(&classify)),
        Err(Failure::Hijacked)
    );
    assert_matches!(
        combine_replies([create_reply("127.0.0.1"), create_reply("fc00::4")], Some(&classify)),
        Ok((Answer::Addresses { .. }, _))
    );
}
