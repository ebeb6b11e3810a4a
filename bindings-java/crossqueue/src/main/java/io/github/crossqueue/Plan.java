package io.github.crossqueue;

import java.util.List;

/**
 * All that one send does.
 *
 * @param id the id of the task, job or workflow, which the send is reported under
 * @param steps what to do on the broker, in order
 */
public record Plan(String id, List<Step> steps) {
    /** Copies the list. */
    public Plan {
        steps = List.copyOf(steps);
    }
}
