import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.windowing.AllWindowFunction;
import org.apache.flink.streaming.api.functions.windowing.WindowFunction;
import org.apache.flink.streaming.api.windowing.assigners.EventTimeSessionWindows;
import org.apache.flink.streaming.api.windowing.assigners.SlidingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;

/** The queries of bench/nexmark, with the settings, reader and writer of Jobs. Started by run.sh. */
public class Nexmark {
  static final Duration WINDOW = Duration.ofSeconds(10), SLIDE = Duration.ofSeconds(2);
  static final Set<String> LOCAL_STATES = Set.of("OR", "ID", "CA");

  public enum Type { person, auction, bid }

  // Each query binds only the fields that it needs, so the parser makes no strings of the rest.
  @JsonIgnoreProperties(ignoreUnknown = true)
  public static class Event { public Type type; public long time; }
  public static class BidEvent extends Event { public long auction, bidder, price; }
  public static class WholeBidEvent extends BidEvent { public String extra; }
  public static class SellerEvent extends Event { public long id, seller; public int category; public String name, city, state; }

  public static class Bid { public long auction, bidder, price, time; }
  public static class WholeBid extends Bid { public String extra; }
  public static class Price { public long auction, price; }
  public static class Suggestion { public String name, city, state; public long auction; }
  public static class Count { public long auction, bids, end; }
  public static class NewSeller { public long id; public String name; public long start; }
  public static class Session { public long bidder, bids, start, end; }

  /** Arguments: QUERY IN OUT PARALLELISM CHECKPOINT_DIR */
  public static void main(String[] args) throws Exception {
    var env = Jobs.environment(args[3], args[4]);
    String input = args[1];
    DataStream<?> results = switch (args[0]) {
      case "q0" -> bids(untimed(env, input, WholeBidEvent.class)).map(bid -> priced(bid, bid.price));
      case "q1" -> bids(untimed(env, input, WholeBidEvent.class)).map(bid -> priced(bid, Math.round(bid.price * 0.908)));
      case "q2" -> selection(bids(untimed(env, input, BidEvent.class)));
      case "q3" -> localItems(untimed(env, input, SellerEvent.class));
      case "q5" -> hotItems(bids(timed(env, input, BidEvent.class)));
      case "q7" -> highestBids(bids(timed(env, input, BidEvent.class)));
      case "q8" -> newSellers(timed(env, input, SellerEvent.class));
      case "q11" -> sessions(bids(timed(env, input, BidEvent.class)));
      default -> throw new IllegalArgumentException("unknown query: " + args[0]);
    };
    Jobs.write(results, args[2]);
    Jobs.execute(env, args[0]);
  }

  static <T> DataStream<T> untimed(StreamExecutionEnvironment env, String input, Class<T> type) {
    return Jobs.read(env, input, type, WatermarkStrategy.noWatermarks());
  }

  static <T extends Event> DataStream<T> timed(StreamExecutionEnvironment env, String input, Class<T> type) {
    return Jobs.read(env, input, type, WatermarkStrategy.<T>forMonotonousTimestamps().withTimestampAssigner((event, previous) -> event.time));
  }

  static <T extends Event> DataStream<T> bids(DataStream<T> events) {
    return events.filter(event -> event.type == Type.bid);
  }

  static <T extends Bid> T filled(T bid, BidEvent event) {
    bid.auction = event.auction;
    bid.bidder = event.bidder;
    bid.price = event.price;
    bid.time = event.time;
    return bid;
  }

  static WholeBid priced(WholeBidEvent event, long price) {
    WholeBid bid = filled(new WholeBid(), event);
    bid.price = price;
    bid.extra = event.extra;
    return bid;
  }

  static DataStream<Price> selection(DataStream<BidEvent> bids) {
    return bids.filter(bid -> bid.auction % 123 == 0).map(bid -> {
      Price result = new Price();
      result.auction = bid.auction;
      result.price = bid.price;
      return result;
    });
  }

  static long personOf(SellerEvent event) {
    return event.type == Type.person ? event.id : event.seller;
  }

  static DataStream<Suggestion> localItems(DataStream<SellerEvent> events) {
    return events
        .filter(event -> event.type == Type.person ? LOCAL_STATES.contains(event.state) : event.type == Type.auction && event.category == 10)
        .keyBy(Nexmark::personOf, Types.LONG)
        .flatMap(new SellerJoin());
  }

  /** Keeps each person, and an auction only until its seller has come. */
  static class SellerJoin extends RichFlatMapFunction<SellerEvent, Suggestion> {
    private transient ValueState<Tuple3<String, String, String>> person;
    private transient ListState<Long> waiting;

    @Override public void open(OpenContext context) {
      person = getRuntimeContext().getState(new ValueStateDescriptor<>("person", Types.TUPLE(Types.STRING, Types.STRING, Types.STRING)));
      waiting = getRuntimeContext().getListState(new ListStateDescriptor<>("waiting", Types.LONG));
    }

    @Override public void flatMap(SellerEvent event, Collector<Suggestion> out) throws Exception {
      if (event.type == Type.person) {
        person.update(Tuple3.of(event.name, event.city, event.state));
        for (long auction : waiting.get()) out.collect(suggestion(person.value(), auction));
        waiting.clear();
      } else if (person.value() == null) waiting.add(event.id);
      else out.collect(suggestion(person.value(), event.id));
    }

    static Suggestion suggestion(Tuple3<String, String, String> seller, long auction) {
      Suggestion result = new Suggestion();
      result.name = seller.f0;
      result.city = seller.f1;
      result.state = seller.f2;
      result.auction = auction;
      return result;
    }
  }

  /** Only the auction's id crosses the first shuffle. */
  static DataStream<Count> hotItems(DataStream<BidEvent> bids) {
    WindowFunction<Long, Count, Long, TimeWindow> emitCount = (auction, window, counted, out) -> {
      Count count = new Count();
      count.auction = auction;
      count.bids = counted.iterator().next();
      count.end = window.getEnd();
      out.collect(count);
    };
    WindowFunction<List<Count>, Count, Long, TimeWindow> emitAll = (end, window, most, out) -> most.iterator().next().forEach(out::collect);
    TypeInformation<Count> counts = Types.POJO(Count.class);
    return bids.map(bid -> bid.auction, Types.LONG)
        .keyBy(auction -> auction, Types.LONG)
        .window(SlidingEventTimeWindows.of(WINDOW, SLIDE))
        .aggregate(new Counting(), emitCount, Types.LONG, counts)
        .keyBy(count -> count.end, Types.LONG)
        .window(TumblingEventTimeWindows.of(SLIDE))
        .aggregate(new Highest<Count>() {
          @Override long rankOf(Count count) { return count.bids; }
        }, emitAll, Types.LIST(counts), counts);
  }

  static DataStream<Bid> highestBids(DataStream<BidEvent> bids) {
    AllWindowFunction<List<Bid>, Bid, TimeWindow> emitAll = (window, highest, out) -> highest.iterator().next().forEach(out::collect);
    TypeInformation<Bid> type = Types.POJO(Bid.class);
    return bids.map(bid -> filled(new Bid(), bid), type)
        .windowAll(TumblingEventTimeWindows.of(WINDOW))
        .aggregate(new Highest<Bid>() {
          @Override long rankOf(Bid bid) { return bid.price; }
        }, emitAll, Types.LIST(type), type);
  }

  /** (person, name or "", whether they sell) is reduced in each window, which is cheaper than a window join. */
  static DataStream<NewSeller> newSellers(DataStream<SellerEvent> events) {
    TypeInformation<Tuple3<Long, String, Boolean>> seen = Types.TUPLE(Types.LONG, Types.STRING, Types.BOOLEAN);
    WindowFunction<Tuple3<Long, String, Boolean>, NewSeller, Long, TimeWindow> emitIfBoth = (id, window, reduced, out) -> {
      var total = reduced.iterator().next();
      if (total.f1.isEmpty() || !total.f2) return;
      NewSeller seller = new NewSeller();
      seller.id = id;
      seller.name = total.f1;
      seller.start = window.getStart();
      out.collect(seller);
    };
    return events.filter(event -> event.type != Type.bid)
        .map(event -> Tuple3.of(personOf(event), event.type == Type.person ? event.name : "", event.type == Type.auction), seen)
        .keyBy(each -> each.f0, Types.LONG)
        .window(TumblingEventTimeWindows.of(WINDOW))
        .reduce((a, b) -> Tuple3.of(a.f0, a.f1.isEmpty() ? b.f1 : a.f1, a.f2 || b.f2), emitIfBoth, Types.POJO(NewSeller.class));
  }

  static DataStream<Session> sessions(DataStream<BidEvent> bids) {
    WindowFunction<Long, Session, Long, TimeWindow> emitSession = (bidder, window, counted, out) -> {
      Session session = new Session();
      session.bidder = bidder;
      session.bids = counted.iterator().next();
      session.start = window.getStart();
      session.end = window.getEnd();
      out.collect(session);
    };
    return bids.map(bid -> bid.bidder, Types.LONG)
        .keyBy(bidder -> bidder, Types.LONG)
        .window(EventTimeSessionWindows.withGap(WINDOW))
        .aggregate(new Counting(), emitSession, Types.LONG, Types.POJO(Session.class));
  }

  static class Counting implements AggregateFunction<Long, Long, Long> {
    @Override public Long createAccumulator() { return 0L; }
    @Override public Long add(Long key, Long count) { return count + 1; }
    @Override public Long merge(Long a, Long b) { return a + b; }
    @Override public Long getResult(Long count) { return count; }
  }

  /** Keeps the records of the highest rank. */
  abstract static class Highest<T> implements AggregateFunction<T, List<T>, List<T>> {
    abstract long rankOf(T record);

    @Override public List<T> createAccumulator() { return new ArrayList<>(); }

    @Override public List<T> add(T record, List<T> highest) {
      int order = highest.isEmpty() ? 0 : Long.compare(rankOf(record), rankOf(highest.get(0)));
      if (order > 0) highest.clear();
      if (order >= 0) highest.add(record);
      return highest;
    }

    @Override public List<T> merge(List<T> a, List<T> b) {
      for (T record : b) add(record, a);
      return a;
    }

    @Override public List<T> getResult(List<T> highest) { return highest; }
  }
}
