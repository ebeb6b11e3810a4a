/** Spring Boot's auto-configuration of the Celery and Laravel clients, from {@code crossqueue.*} properties. */
@NullMarked
package io.github.crossqueue.spring;

import org.jspecify.annotations.NullMarked;
