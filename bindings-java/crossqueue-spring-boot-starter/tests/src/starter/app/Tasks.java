package starter.app;

import io.github.crossqueue.CeleryTask;
import io.github.crossqueue.Task;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

public interface Tasks {
    record Order(long orderId, BigDecimal totalPrice, Instant placedAt) {}

    @CeleryTask("tasks.add")
    CompletableFuture<Integer> add(int a, int b);

    @CeleryTask(value = "tasks.add", keywords = true)
    int addByName(int y, int x, int scale);

    @CeleryTask("tasks.echo")
    List<Order> echo(List<Order> orders);

    @CeleryTask("tasks.echo")
    Map<String, Object> asSeen(Order order);

    @CeleryTask("tasks.span")
    Task span();
}
